// Formats numbers for display.

const formats = new Map();

export function fixed(value, digits = 0, signDisplay = "negative") {
  if (value == null) return "–";
  const key = `${digits} ${signDisplay}`;
  if (!formats.has(key)) {
    const options = { minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay };
    formats.set(key, new Intl.NumberFormat("en", options));
  }
  return formats.get(key).format(value).replace("-", "−");
}

export const signed = (value, digits = 1) => fixed(value, digits, "exceptZero");
export const rounded = (value) => fixed(value, Math.abs(value) < 10 && value % 1 ? 1 : 0);
export const percent = (share) => `${fixed(100 * share)}%`;
export const counted = (count, noun) => `${fixed(count)} ${noun}${count === 1 ? "" : "s"}`;
export const checkName = (check) => check.replace("-", " ");
export const signClass = (value) => (value > 0 ? "gain" : value < 0 ? "loss" : "");
export const probability = (p) => (p < 0.001 ? "p < 0.001" : `p = ${fixed(p, 3)}`);

const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
export const compact = (value) => short.format(value).replace("-", "−").replace("K", "k");

export function duration(seconds) {
  const whole = Math.round(seconds);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const pad = (number) => String(number).padStart(2, "0");
  return `${hours ? `${hours}:${pad(minutes)}` : minutes}:${pad(whole % 60)}`;
}
