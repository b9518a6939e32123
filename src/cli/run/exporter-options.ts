import { textOption } from '../rule-options.js';

export const EXPORTER_OPTIONS = {
  webhook: { ...textOption, describe: 'POST each finding and action to this URL: https, or http to localhost' },
  'metrics-file': { ...textOption, describe: 'Keep Prometheus metrics in this file, for the textfile collector' },
} as const;
