// What the charts share. Their colours come from styles/charts.css, so they follow the theme.
export const AXIS = { tickLine: false, axisLine: false, fontSize: 12 } as const;

const DAY = 86_400_000;
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const day = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });

/** Gives the labels for an axis that spans so many milliseconds. */
export const timeLabels = (span: number) => (time: number) => (span > 2 * DAY ? day : clock).format(time);
