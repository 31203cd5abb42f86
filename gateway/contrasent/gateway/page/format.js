// Numbers and times, as people read them.

export function decimal(value, digits = 3) {
  return value === null || value === undefined ? null : value.toFixed(digits).replace("-", "−");
}

export function signed(value) {
  return (value >= 0 ? "+" : "") + decimal(value);
}

export function percent(probability) {
  return probability < 0.0005 ? "<0.1%" : `${(100 * probability).toFixed(1)}%`;
}

export function whole(number) {
  return number.toLocaleString("en");
}

export function counted(number, noun) {
  return `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
}

export function duration(seconds) {
  if (seconds < 90) return `${Math.max(1, Math.round(seconds))} s`;
  if (seconds < 90 * 60) return `${Math.round(seconds / 60)} min`;
  return `${(seconds / 3600).toFixed(1)} h`;
}

export function moment(timestamp) {
  const style = { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" };
  return new Date(timestamp).toLocaleString(undefined, style);
}

export function capitalised(text) {
  return text[0].toUpperCase() + text.slice(1);
}
