// Under a budget, a cost that nobody knows is never taken to be nothing.
import { invalid } from '../protocol/errors.js';
import type { Board } from '../protocol/views.js';
import type { CommandOptions } from './command.js';
import type { Intake } from './options.js';

function hasCap(board: Board, caps: Intake['caps'] = {}): boolean {
  return [board, caps].some((limits) => (limits.max_attempt_usd ?? limits.max_item_usd ?? null) !== null);
}

/** Whether an attempt that gives no cost would escape the budget. With a cap it counts at that. */
export function needsCosts(board: Board, caps: Intake['caps']): boolean {
  return board.budget_usd !== null && !hasCap(board, caps);
}

/** Whether it is known in advance that the command gives no dollars. */
export function givesNoDollars({ agent, price }: CommandOptions): boolean {
  return agent !== undefined && !agent.reportsUsd && price === undefined;
}

/** Without dollars no attempt would be stopped at its cap, and no budget would hold. A review has no cap. */
export function requirePrice(board: Board, { caps, review }: Intake, command: CommandOptions): void {
  if (!givesNoDollars(command) || (board.budget_usd === null && (review || !hasCap(board, caps)))) return;
  throw invalid(
    'price',
    `${command.agent?.name} reports tokens and no dollars, so a budget or a cap needs their price; give it with --price`,
  );
}

export function unpricedMessage({ agent }: CommandOptions): string {
  const how = agent
    ? 'Give the price of its tokens with --price'
    : 'Name it in the output with --cost-from, or with --tokens-from and --price, or have the command run "workboard cost --usd N"';
  return `Stopped: the board has a budget, which cannot hold without each attempt's cost. An attempt gave none. ${how}. With --max-attempt-usd, an unknown cost counts as that much.`;
}
