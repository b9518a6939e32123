export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #f4f5f7; --card: #fff; --sunk: #f1f3f5; --rule: #d9dde3; --text: #1b1f24; --quiet: #59636e;
  --red: #c62828; --amber: #9a6700; --green: #1a7f37; --blue: #2f6fd0; --violet: #8250df; --slate: #8793a1;
  --orange: #e08a1e;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #0d1117; --card: #161b22; --sunk: #20262f; --rule: #323a45; --text: #e6edf3; --quiet: #9aa5b1;
    --red: #ff7b72; --amber: #e3b341; --green: #56d364; --blue: #5c9cf5; --violet: #bc8cff; --slate: #6e7b8a;
    --orange: #e3a341;
  }
}
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--text); font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
main { max-width: 68rem; margin: 0 auto; padding: 1rem; }
article { margin-bottom: 1rem; padding: 1.25rem 1.5rem; background: var(--card); border: 1px solid var(--rule); border-radius: 10px; }
h1 { margin: 0 0 .6rem .25rem; color: var(--quiet); font-size: .85rem; }
h2 { display: flex; flex-wrap: wrap; gap: .2rem .7rem; align-items: center; margin: 0; font-size: 1.15rem; }
h3 { margin: 1.1rem 0 .35rem; font-size: .95rem; }
p { margin: .4rem 0; }
ul { margin: 0; padding-left: 1.1rem; }
a { color: var(--blue); }
small, .quiet, dt, th, figcaption { color: var(--quiet); font-size: .85rem; font-weight: 400; }
small { margin-left: .4rem; }
code, pre { font: .86em/1.5 ui-monospace, SFMono-Regular, Menlo, Consolas, monospace; }
pre, blockquote { max-height: 16rem; margin: 0; padding: .5rem .7rem; overflow: auto; white-space: pre-wrap; background: var(--sunk); border-radius: 6px; }
.reason { font-size: 1.05rem; }
.lost { color: var(--red); font-size: 1.05rem; }

.badge { padding: .1rem .6rem; border-radius: 1rem; background: var(--quiet); color: var(--card); font-size: .8rem; font-weight: 700; white-space: nowrap; }
h2 .badge { font-size: .95rem; }
.stuck, .abandoned, .blocked { background: var(--red); }
.leftovers { background: var(--amber); }
.failed { background: var(--violet); }
.open { background: var(--blue); }
.clean { background: var(--green); }

.cause { margin: 1.1rem 0; padding-left: 1rem; border-left: 3px solid var(--amber); }
.cause.error { border-color: var(--red); }
dl { display: grid; grid-template-columns: 5rem minmax(0, 1fr); gap: .35rem .6rem; align-items: baseline; margin: .5rem 0; }
dd { margin: 0; }
dd pre { margin: .15rem 0; }
details { margin-top: .5rem; padding-top: .5rem; border-top: 1px solid var(--rule); }
summary { cursor: pointer; font-weight: 600; }

table { width: 100%; border-collapse: collapse; font-size: .9rem; }
th, td { padding: .35rem .9rem .35rem 0; text-align: left; border-bottom: 1px solid var(--rule); }
th, .tasks td:first-child { white-space: nowrap; }
.tasks td:nth-child(2), .tasks td:nth-child(3) { width: 20%; }
.verdicts { display: flex; flex-wrap: wrap; gap: .3rem 1rem; }
dl.totals { grid-template-columns: repeat(auto-fit, minmax(min(15rem, 100%), 1fr)); gap: .7rem; align-items: stretch; margin-top: .8rem; }
.totals div { padding: .6rem .8rem; background: var(--sunk); border-radius: 6px; }
.totals dd { font-weight: 600; }
.causes { overflow-x: auto; }
.causes table { min-width: 46rem; }
.causes td { vertical-align: top; }
.causes td:first-child { white-space: nowrap; }
.causes td:nth-child(3) { width: 8rem; }
.causes td:nth-child(4) { width: 28%; }
.ranking { max-height: 40rem; overflow: auto; }
.ranking th { position: sticky; top: 0; background: var(--card); }
.ranking td:nth-child(3) { width: 13.5rem; }
.thumbnail { display: block; width: 9rem; height: .7rem; background: var(--sunk); border-radius: 3px; }

.chart { margin: 1.1rem 0; padding-right: .9rem; }
.lane { display: grid; grid-template-columns: 15rem minmax(0, 1fr); gap: 0 .9rem; align-items: center; }
.name { overflow: hidden; font-size: .85rem; text-overflow: ellipsis; white-space: nowrap; }
.track { display: block; width: 100%; height: 1.875rem; background: var(--sunk); }
.track, .track svg { overflow: visible; }
.axis .track { height: 1.5rem; background: none; }
.axis line { stroke: var(--quiet); }
.axis text { fill: var(--quiet); font-size: .75rem; }
.turn { --ink: var(--blue); }
.task, .finding { --ink: var(--slate); }
.task.bad { --ink: var(--orange); }
.dead, .finding.bad { --ink: var(--red); }
.action { --ink: var(--green); }
.bar, .band, .strip { fill: var(--ink); }
.band { opacity: .14; }
.bar.turn, circle { stroke: var(--sunk); stroke-width: .5; }
.inside, .beside { font-size: .8rem; font-weight: 700; dominant-baseline: central; pointer-events: none; }
.inside { fill: var(--card); text-anchor: middle; }
.beside { fill: var(--text); }
figcaption { display: flex; flex-wrap: wrap; gap: 0 1.1rem; margin: .3rem 0 0 15.9rem; }
figcaption i { display: inline-block; width: .7rem; height: .7rem; margin-right: .35rem; background: var(--ink); border-radius: 2px; }

@media (max-width: 44rem) {
  main { padding: .5rem; }
  article { padding: .9rem; }
  .lane, dl { grid-template-columns: minmax(0, 1fr); }
  .name { margin-top: .3rem; }
  figcaption { margin-left: 0; }
  .ranking th:last-child, .ranking td:last-child { display: none; }
  .ranking td:nth-child(3) { width: 4.8rem; }
}
`;
