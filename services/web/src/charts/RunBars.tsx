import { Bar, BarChart, CartesianGrid, Rectangle, Tooltip, XAxis, YAxis } from "recharts";
import type { Schema } from "../api/client";
import { outcome } from "../parts/runs";
import { exactTime } from "../parts/time";
import { go, runHref } from "../shell/address";
import { AXIS, timeLabels } from "./style";

export type RunValue = { run: Schema["RunSummary"]; value: number | null };
type Props = { values: RunValue[]; say: (value: number) => string; tick: (value: number) => string };

/** Draws a bar for each run, oldest first, in the colour of its outcome. A click opens the run. */
export default function RunBars({ values, say, tick }: Props) {
  const began = values.map(({ run }) => Date.parse(run.startedAt));
  const label = timeLabels(Math.max(...began) - Math.min(...began));
  const open = (index: number) => values[index] && go(runHref(values[index].run));
  return (
    <BarChart responsive className="plot" data={values} margin={{ top: 8, right: 8 }} accessibilityLayer={false}>
      <CartesianGrid vertical={false} />
      <XAxis {...AXIS} minTickGap={28} tickFormatter={(index) => label(began[index] ?? 0)} />
      <YAxis {...AXIS} width={58} tickCount={3} allowDecimals={false} tickFormatter={tick} />
      <Tooltip
        isAnimationActive={false}
        filterNull={false}
        content={({ payload }) => {
          const point: RunValue | undefined = payload?.[0]?.payload;
          return (
            point && (
              <div className="card tip">
                <strong>{point.value === null ? "Not reported" : say(point.value)}</strong>
                {outcome(point.run)[1]}, {exactTime(point.run.startedAt)}
              </div>
            )
          );
        }}
      />
      <Bar
        dataKey="value"
        maxBarSize={22}
        minPointSize={(_, index) => (values[index]?.value === null ? 0 : 3)}
        isAnimationActive={false}
        onClick={(_, index) => open(index)}
        shape={({ x, y, width, height, payload }) => (
          <Rectangle {...{ x, y, width, height }} radius={2} className={`mark ${outcome(payload.run)[0]}`} />
        )}
      />
    </BarChart>
  );
}
