// Lines or bars over one x axis.
import { useLayoutEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { theme } from "../app/theme.ts";
import { useSignal } from "../bench/signal.ts";
import type { Tone } from "./controls.tsx";
import { compact } from "./format.ts";

export interface Series {
  /** An empty one keeps the series out of the legend. */
  label: string;
  tone: Tone;
  /** One for each x. Null leaves a gap. */
  values: readonly (number | null)[];
  shape?: "line" | "area" | "steps" | "bars" | "dashed";
}

export interface Axis {
  label?: string;
  format?(value: number): string;
  range?: readonly [min: number, max: number];
  log?: boolean;
}

interface PlotProps {
  /** What the plot shows, for those who cannot see it. */
  label: string;
  /** Rising. */
  x: readonly number[];
  series: readonly Series[];
  xAxis?: Axis;
  yAxis?: Axis;
  height?: number;
}

function optionsFor(host: HTMLElement, latest: () => PlotProps): uPlot.Options {
  const { series, xAxis = {}, yAxis = {}, height = 180 } = latest();
  const token = (name: string): string => getComputedStyle(host).getPropertyValue(`--${name}`);
  const font = `11px ${token("sans")}`;
  const scale = ({ range, log }: Axis): uPlot.Scale => ({
    time: false,
    distr: log ? 3 : 1,
    ...(range && { range: [...range] }),
  });
  const axis = (name: "xAxis" | "yAxis"): uPlot.Axis => ({
    label: latest()[name]?.label,
    labelFont: font,
    labelSize: 16,
    size: name === "xAxis" ? 26 : 58,
    font,
    stroke: token("muted"),
    grid: { stroke: token("line"), width: 1, filter: (_, ticks) => sparse(name, ticks) },
    ticks: { show: false },
    filter: (_, ticks) => sparse(name, ticks),
    values: (_, ticks) =>
      ticks.map((tick) => (tick === null ? "" : (latest()[name]?.format ?? compact)(tick))),
  });
  const sparse = (name: "xAxis" | "yAxis", ticks: number[]): (number | null)[] =>
    latest()[name]?.log ? ticks.map((tick) => (Number.isInteger(Math.log10(tick)) ? tick : null)) : ticks;
  const line = ({ label, tone, shape }: Series): uPlot.Series => ({
    label,
    stroke: token(tone),
    width: shape === "bars" ? 0 : 2,
    points: { show: false },
    ...(shape === "dashed" && { dash: [5, 5] }),
    ...(shape === "area" && { fill: `${token(tone)}22` }),
    ...(shape === "steps" && { paths: uPlot.paths.stepped?.({ align: 1 }) }),
    ...(shape === "bars" && { fill: token(tone), paths: uPlot.paths.bars?.({ size: [0.7, 40] }) }),
  });
  return {
    width: host.clientWidth,
    height,
    padding: [10, 18, 0, 0],
    legend: { show: false },
    cursor: { show: false },
    scales: { x: scale(xAxis), y: scale(yAxis) },
    axes: [axis("xAxis"), axis("yAxis")],
    series: [{}, ...series.map(line)],
  };
}

export function Plot(props: PlotProps) {
  const { label, x, series, xAxis, yAxis, height } = props;
  const host = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const latest = useRef(props);
  latest.current = props;
  const data = [x, ...series.map(({ values }) => values)] as uPlot.AlignedData;
  const looks = series.map(({ label, tone, shape }) => [label, tone, shape]);
  const form = JSON.stringify([looks, xAxis, yAxis, height, useSignal(theme).name]);

  useLayoutEffect(() => {
    const element = host.current as HTMLDivElement;
    const options = optionsFor(element, () => latest.current);
    const drawn = new uPlot(options, data, element);
    const observer = new ResizeObserver(() =>
      drawn.setSize({ width: element.clientWidth, height: options.height }),
    );
    observer.observe(element);
    plot.current = drawn;
    return () => {
      observer.disconnect();
      drawn.destroy();
    };
  }, [form]);
  useLayoutEffect(() => plot.current?.setData(data));

  return (
    <div class="plot">
      <div ref={host} role="img" aria-label={label} />
      <Legend items={series.filter(({ label }) => label !== "")} />
    </div>
  );
}

export function Legend({ items }: { items: readonly { label: string; tone: Tone }[] }) {
  return (
    <ul class="legend">
      {items.map(({ label, tone }) => (
        <li key={label} style={{ "--tone": `var(--${tone})` }}>
          {label}
        </li>
      ))}
    </ul>
  );
}
