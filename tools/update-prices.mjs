// Extracts src/agents/pricing/list-prices.json from @pydantic/genai-prices (MIT, Pydantic Services Inc.), whose data for
// all providers would slow start-up. Run `npm run update:prices` after upgrading that package.
import { writeFileSync } from 'node:fs';
import { findProvider } from '@pydantic/genai-prices';

const CODING_MODEL = /^(?:claude-(?:3|[a-z]{2})|gpt-[4-9]|o\d|codex|gemini-[2-9])/;
const OTHER_MODALITY = /image|tts|audio|live|transcribe|realtime|search|vision/;
const RATE_KEYS = ['input_mtok', 'output_mtok', 'cache_read_mtok', 'cache_write_mtok'];
const date = new Date().toISOString().slice(0, 10);

const escapeText = (text) => text.toLowerCase().replace(/[^\w@:-]/g, '\\$&');

/** The source of a regular expression that is equivalent to `clause` when anchored at the start of a model name. */
function buildPattern(clause) {
  if (clause.or) return `(?:${clause.or.map(buildPattern).join('|')})`;
  if (clause.and) return clause.and.map((inner) => `(?=${buildPattern(inner)})`).join('');
  if (clause.regex) return `.*?(?:${clause.regex})`;
  if (clause.equals) return `${escapeText(clause.equals)}$`;
  if (clause.starts_with) return escapeText(clause.starts_with);
  if (clause.ends_with) return `.*${escapeText(clause.ends_with)}$`;
  return `.*${escapeText(clause.contains)}`;
}

function buildEntry({ id, match, prices }) {
  const isCurrent = ({ constraint }) => !constraint || constraint.start_date <= date;
  const current = Array.isArray(prices) ? prices.findLast(isCurrent).prices : prices;
  const rates = RATE_KEYS.map((key) => current[key] ?? current.input_mtok);
  const longContextStart = rates[0]?.tiers?.[0]?.start;
  return {
    id,
    pattern: buildPattern(match),
    rates: rates.map((rate) => rate?.base ?? rate),
    longContextStart,
    longContextRates: longContextStart && rates.map((rate) => rate.tiers?.[0].price ?? rate),
  };
}

const entries = ['anthropic', 'openai', 'google']
  .flatMap((providerId) =>
    findProvider({ providerId }).models.filter(({ id }) => providerId === 'anthropic' || !id.startsWith('claude')),
  )
  .filter(({ id }) => CODING_MODEL.test(id) && !OTHER_MODALITY.test(id))
  .map(buildEntry)
  .filter(({ rates }) => rates.every(Number.isFinite));
const rows = entries.map((entry) => JSON.stringify(entry)).join(',\n');
writeFileSync(
  'src/agents/pricing/list-prices.json',
  `{"source":"@pydantic/genai-prices (MIT)","date":"${date}","models":[\n${rows}\n]}\n`,
);
