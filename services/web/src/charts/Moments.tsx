import { CartesianGrid, Scatter, ScatterChart, Tooltip, XAxis, YAxis } from "recharts";
import type { Tone } from "../parts/basics";
import { exactTime } from "../parts/time";
import { go } from "../shell/address";
import { AXIS, timeLabels } from "./style";

export type Moment = { at: string; tone: Tone; text: string; href: string };
type Props = { lanes: Record<string, Moment[]>; from: number; to: number };
type Mark = { time: number; lane: number; moments: Moment[] };

const MARKS_A_LANE = 100;
const LINES_A_TIP = 5;

/** Draws each lane's moments on one time axis. Those that would overlap share a larger mark. */
export default function Moments({ lanes, from, to }: Props) {
  const names = Object.keys(lanes);
  const marks = Object.values(lanes).flatMap((moments, lane) => {
    const slots = Map.groupBy(moments, ({ at }) => Math.floor((MARKS_A_LANE * (Date.parse(at) - from)) / (to - from)));
    return [...slots.values()].map((near): Mark => ({ time: Date.parse(near[0]?.at ?? ""), lane, moments: near }));
  });
  return (
    <ScatterChart responsive className="plot" margin={{ top: 4, right: 20 }} accessibilityLayer={false}>
      <CartesianGrid syncWithTicks />
      <XAxis
        {...AXIS}
        type="number"
        dataKey="time"
        scale="time"
        domain={[from, Math.max(to, ...marks.map((mark) => mark.time))]}
        ticks={roundTimes(from, to)}
        minTickGap={20}
        padding={{ left: 10 }}
        tickFormatter={timeLabels(to - from)}
      />
      <YAxis
        {...AXIS}
        type="number"
        dataKey="lane"
        reversed
        width={72}
        interval={0}
        domain={[-0.5, names.length - 0.5]}
        ticks={names.map((_, lane) => lane)}
        tickFormatter={(lane) => names[lane] ?? ""}
      />
      <Tooltip
        isAnimationActive={false}
        cursor={false}
        content={({ payload }) => <Tip mark={payload?.[0]?.payload} />}
      />
      <Scatter
        data={marks}
        isAnimationActive={false}
        onClick={(_, index) => go(marks[index]?.moments[0]?.href ?? "")}
        shape={({ cx, cy, payload }) => {
          const { moments } = payload as Mark;
          const tone = new Set(moments.map((each) => each.tone)).size > 1 ? "warn" : moments[0]?.tone;
          return <circle cx={cx} cy={cy} r={Math.min(4 + Math.sqrt(moments.length), 11)} className={`mark ${tone}`} />;
        }}
      />
    </ScatterChart>
  );
}

/** Gives up to ten times on whole local hours or days. */
function roundTimes(from: number, to: number) {
  const hours = (to - from) / 3_600_000;
  const step =
    (hours > 48 ? 24 * Math.ceil(hours / 240) : ([0.25, 1, 3, 6].find((each) => hours <= 10 * each) ?? 6)) * 60;
  const times = [];
  for (
    const time = new Date(new Date(from).setHours(0, 0, 0, 0));
    +time <= to;
    time.setMinutes(time.getMinutes() + step)
  ) {
    if (+time >= from) times.push(+time);
  }
  return times;
}

function Tip({ mark }: { mark?: Mark }) {
  const rest = (mark?.moments.length ?? 0) - LINES_A_TIP;
  return (
    mark && (
      <div className="card tip">
        {mark.moments.slice(0, LINES_A_TIP).map(({ at, text }, index) => (
          <span key={index}>
            <span className="muted">{exactTime(at)}</span> {text}
          </span>
        ))}
        {rest > 0 && <span className="muted">and {rest.toLocaleString()} more</span>}
      </div>
    )
  );
}
