export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #f5f6f8; --card: #fff; --ink: #1b2230; --soft: #5b6577; --rule: #e1e5eb; --accent: #1f62c4;
  --done: #b3cbe6; --lapsed: #d1362f; --abandoned: #eda21c; --failed: #8446c2; --blocked: #4fb3a8;
  --sent_back: #e79ac8; --unfinished: #9aa3b1; --live: #1f62c4;
  --verified: #1d7f53; --checked: #5fb388; --unchecked: #b5dcc7; --not_delivered: #e08a1e; --withdrawn: #7b8494; --not_terminal: #d3d9e2;
}
@media screen and (prefers-color-scheme: dark) {
  :root {
    --page: #11151c; --card: #1a202a; --ink: #e6eaf0; --soft: #9ca7b8; --rule: #2e3745; --accent: #7db1ff;
    --done: #3a5474; --lapsed: #ff6259; --failed: #b888f0; --live: #7db1ff;
    --verified: #3dbb80; --checked: #2f8a60; --unchecked: #2a5442; --not_terminal: #3c4656;
  }
}
* { box-sizing: border-box; }
body { margin: 0 auto; max-width: 1500px; padding: 20px 24px; background: var(--page); color: var(--ink);
  font: 14px/1.4 Inter, system-ui, sans-serif; font-variant-numeric: tabular-nums; }
main { display: grid; gap: 12px; grid-template-columns: minmax(0, 1fr); }
section { min-width: 0; padding: 12px 16px; background: var(--card); border: 1px solid var(--rule); border-radius: 8px; }
header { display: flex; flex-wrap: wrap; gap: 4px 12px; align-items: baseline; margin-bottom: 12px; }
header p { margin: 0 0 0 auto; }
h1 { margin: 0; font-size: 24px; overflow-wrap: anywhere; }
h2 { margin: 0 0 8px; font-size: 15px; }
small, i, dt, footer, header p, th, .none { color: var(--soft); font-style: normal; font-weight: 400; }
small { margin-left: 6px; font-size: 13px; }
footer { margin-top: 12px; font-size: 12px; overflow-wrap: anywhere; }
a { color: var(--accent); }
pre, code { font: 12px/1.5 ui-monospace, "DejaVu Sans Mono", Menlo, monospace; }
pre { max-height: 200px; margin: 0; overflow: auto; white-space: pre-wrap; overflow-wrap: anywhere; }
.pair { display: grid; gap: 12px; grid-template-columns: repeat(auto-fit, minmax(min(440px, 100%), 1fr)); }
header .state { padding: 1px 10px; border: 1px solid var(--soft); border-radius: 12px; }

dl { display: flex; flex-wrap: wrap; gap: 8px 32px; justify-content: space-between; margin: 0 0 10px; }
dt { font-size: 12px; }
dd { margin: 0; }
dd b { font-size: 22px; font-weight: 650; }
dd i { display: block; font-size: 12px; }
.fates { display: block; width: 100%; height: 10px; border-radius: 3px; }
.legend { display: flex; flex-wrap: wrap; gap: 2px 16px; margin: 6px 0 0; padding: 0; list-style: none; font-size: 12px; }
.legend svg { width: 14px; height: 12px; margin-right: 5px; vertical-align: -1px; }

${'done lapsed abandoned failed sent_back blocked unfinished live verified checked unchecked not_delivered withdrawn not_terminal'
  .split(' ')
  .map((name) => `.${name} { --tone: var(--${name}); }`)
  .join('\n')}
rect { fill: var(--tone); }
text { fill: var(--soft); font-size: 11px; }
.grid { stroke: var(--rule); }
.plot { padding: 8px 20px 22px 58px; }
.plot > svg { display: block; width: 100%; height: 110px; }
.plot svg, .scroll > svg { overflow: visible; }
.line { fill: none; stroke: var(--accent); stroke-width: 2; vector-effect: non-scaling-stroke; }
.area { fill: var(--accent); opacity: 0.1; }

.tools { display: flex; flex-wrap: wrap; gap: 4px 16px; justify-content: space-between; margin-bottom: 6px; }
.tools .legend { margin: 0; }
.zoom { font-size: 12px; white-space: nowrap; }
.zoom input { margin: 0 3px 0 10px; vertical-align: -2px; }
.lanes { display: flex; }
.lanes ol { flex: none; max-width: min(200px, 30%); margin: 18px 4px 0 0; padding: 0; color: var(--soft); text-align: right; }
.lanes li { display: block; overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.lane11 ol { font-size: 10px; line-height: 11px; }
.lane16 ol { font-size: 11px; line-height: 16px; }
.lane24 ol { font-size: 12px; line-height: 24px; }
.scroll { overflow: auto; }
.lanes .scroll { flex: 1; padding: 18px 6px 0; overflow-y: hidden; }
.lanes .scroll > svg { display: block; width: 100%; min-width: 640px; }
.lanes rect { stroke: var(--card); stroke-width: 0.6; }
.lanes a:hover rect { stroke: var(--ink); stroke-width: 1.5; }
.lanes a text { fill: var(--ink); font-size: 10px; }
.lanes rect:is(.lapsed, .failed, .live) + svg text { fill: var(--card); }
.lanes rect:is(.abandoned, .sent_back, .blocked, .unfinished) + svg text { fill: #111; }
use { fill: var(--ink); stroke: var(--card); stroke-width: 1; pointer-events: none; }
use.block { fill: var(--blocked); stroke: var(--ink); }
use.stall { fill: var(--card); stroke: var(--ink); }
.axis.zoom4, .axis.zoom16, #timeline:not(:has(#zoom1:checked)) .zoom1 { display: none; }
#timeline:has(#zoom4:checked) .zoom4, #timeline:has(#zoom16:checked) .zoom16 { display: inline; }
#timeline:has(#zoom4:checked) .scroll > svg { width: 400%; min-width: 2560px; }
#timeline:has(#zoom16:checked) .scroll > svg { width: 1600%; min-width: 10240px; }

table { width: 100%; border-collapse: separate; border-spacing: 0; font-size: 13px; }
th { position: sticky; top: 0; background: var(--card); font-size: 12px; text-align: left; white-space: nowrap; }
th, td { padding: 4px 8px; border-bottom: 1px solid var(--rule); vertical-align: top; }
td.what, td.reason, td.file, td.item, td.component, #items td { overflow-wrap: anywhere; }
td.item, td.component { min-width: 110px; }
td.what { width: 45%; }
td.title { width: 55%; overflow-wrap: anywhere; }
td.command code { user-select: all; }
td.status, td.state { white-space: nowrap; }
td.progress { width: 34%; vertical-align: middle; }
.n { text-align: right; white-space: nowrap; }
.short { max-height: 270px; }
.tall { max-height: 85vh; }
#attention { border-left: 4px solid var(--not_delivered); }
/* Rows as grids of their own, so that the browser can put off laying out those far down. */
#items table, #items thead, #items tbody { display: block; min-width: 860px; }
#items thead { position: sticky; top: 0; z-index: 1; background: var(--card); }
#items th { position: static; }
#items tr:not([hidden]) { display: grid; grid-template-columns: 23% 11% 20% minmax(0, 1fr) 80px 84px; }
#items tbody tr:nth-child(n + 500) { content-visibility: auto; contain-intrinsic-height: auto 45px; }
#items td i { font-size: 12px; }
#items tr { scroll-margin-top: 60px; }
tr:target { background: color-mix(in srgb, var(--abandoned) 22%, transparent); }
.tag::before { content: ""; display: inline-block; width: 9px; height: 9px; margin-right: 6px; border-radius: 2px; background: var(--tone); }
.filter { margin-bottom: 8px; }
.filter input, .filter select { max-width: 100%; padding: 4px 8px; border: 1px solid var(--soft); border-radius: 5px; background: var(--card); color: inherit; font: inherit; }
.filter input { width: 320px; }

@media (max-width: 600px) { body { padding: 12px 8px; } }
@media print {
  body { background: none; print-color-adjust: exact; }
  pre, .scroll { max-height: none; overflow: visible; }
  .filter, .zoom { display: none; }
  #items :is(table, thead, tbody), .lanes .scroll > svg { min-width: 0; }
  th, #items thead { position: static; }
  tr { break-inside: avoid; }
}
`;
