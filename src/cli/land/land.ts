// The `land` command.
import { plural } from '../../protocol/text.js';
import { waitingToLand } from '../../run/beside-lander.js';
import { landOn } from '../../run/land.js';
import { withLastCheck } from '../../run/last-check.js';
import type { GlobalFlags } from '../context.js';
import { EXIT, outResult, say } from '../output.js';
import type { LandFlags } from './flags.js';
import { withLanderSetup } from './session.js';

export function land(named: string | undefined, flags: LandFlags & GlobalFlags): Promise<void> {
  const { jobs, untilEmpty } = flags;
  return withLanderSetup('land', named, flags, async (client, setup, signals) => {
    const { board } = setup;
    const checked = withLastCheck(setup, setup.dataDir, [board], say);
    const { end, suspended } = await landOn(client, { ...checked, jobs }, { ...signals, untilEmpty });
    const status = await client.status(board);
    const { counts, landing } = status;
    const waiting = waitingToLand(status);
    const lines = [
      `Board ${board} has ${plural(landing ? landing.landed - landing.reverted : 0, 'item')} landed on ${landing?.branch}.`,
    ];
    if (waiting > 0) lines.push(`Still waiting to land: ${waiting}.`);
    if (suspended) lines.push(`Landing is suspended: ${suspended.reason}`);
    if (counts.parked + (landing?.awaiting_pass ?? 0) > 0)
      lines.push(`To see what needs a person: workboard report ${board} attention`);
    if (end === 'suspended' || (end === 'empty' && waiting > 0)) process.exitCode = EXIT.refused;
    outResult(flags, { board, end, waiting, landing }, lines.join('\n'));
  });
}
