import {
  BarController,
  BarElement,
  CategoryScale,
  Chart,
  Legend,
  LinearScale,
  Tooltip,
} from "chart.js";
import { type ReactNode, useEffect, useRef } from "react";
import type { Schema } from "../api.ts";
import { majorUnits, money } from "../money.ts";
import { day } from "../time.ts";

Chart.register(BarController, BarElement, CategoryScale, Legend, LinearScale, Tooltip);

export default function DayChart({
  dates,
  days,
  currency,
}: {
  dates: string[];
  days: Schema<"Activity">["days"];
  currency: string;
}): ReactNode {
  const canvas = useRef<HTMLCanvasElement>(null);
  useEffect(() => {
    if (!canvas.current) return;
    const style = getComputedStyle(canvas.current);
    const color = (name: string): string => style.getPropertyValue(`--${name}`);
    const series = (["captured_amount", "refunded_amount"] as const).map((field) =>
      dates.map(
        (date) =>
          days.find((one) => one.date === date && one.currency === currency)?.[field] ?? "0",
      ),
    );
    const bars = (label: string, units: string[], sign: number, shade: string) => ({
      label,
      data: units.map((one) => sign * Number(majorUnits(one, currency))),
      backgroundColor: color(shade),
      borderRadius: 3,
    });
    Chart.defaults.color = color("muted");
    Chart.defaults.font.family = style.fontFamily;
    const chart = new Chart(canvas.current, {
      type: "bar",
      data: {
        labels: dates.map(day),
        datasets: [
          bars("Captured", series[0], 1, "accent"),
          bars("Refunded", series[1], -1, "second"),
        ],
      },
      options: {
        animation: false,
        maintainAspectRatio: false,
        interaction: { mode: "index", intersect: false },
        scales: {
          x: {
            stacked: true,
            grid: { display: false },
            ticks: { maxRotation: 0, autoSkipPadding: 24 },
          },
          y: {
            stacked: true,
            grid: { color: color("line") },
            ticks: {
              maxTicksLimit: 6,
              format: {
                style: "currency",
                currency,
                minimumFractionDigits: 0,
                maximumFractionDigits: 2,
              },
            },
          },
        },
        plugins: {
          legend: { position: "bottom", labels: { boxWidth: 12 } },
          tooltip: {
            callbacks: {
              label: (bar) =>
                `${bar.dataset.label}: ${money(series[bar.datasetIndex][bar.dataIndex], currency)}`,
            },
          },
        },
      },
    });
    return () => chart.destroy();
  }, [dates, days, currency]);
  return (
    <canvas
      ref={canvas}
      role="img"
      aria-label={`${currency} captured and refunded by day. The figures follow.`}
    />
  );
}
