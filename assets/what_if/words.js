// The words of a text, with their places and their values. No DOM here.

// Returns the answer's words where they are in a text that has been edited since. Those in the edited stretch are left out.
function wordsIn(text, answer) {
  const old = answer.text;
  const shorter = Math.min(old.length, text.length);
  let head = 0;
  let tail = 0;
  while (head < shorter && old[head] === text[head]) head++;
  while (tail < shorter - head && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
  const shift = text.length - old.length;
  return answer.words.flatMap((word, position) => {
    if (word.end <= head) return [{ ...word, position }];
    return word.start >= old.length - tail ? [{ ...word, position, start: word.start + shift, end: word.end + shift }] : [];
  });
}

// Returns the stretch to replace, and by what, so that the word's neighbours stay apart and no double space is left.
function dropping(text, { start, end }) {
  const [before, after] = [text.slice(0, start), text.slice(end)];
  if (/(^| )$/.test(before) && after.startsWith(" ")) return [start, end + 1, ""];
  if (before.endsWith(" ") && !/^[\p{L}\p{N}]/u.test(after)) return [start - 1, end, ""];
  const spaced = /[\p{Script=Latin}\p{Script=Cyrillic}\p{Script=Greek}\p{N}]/u;
  return [start, end, spaced.test(before.slice(-1)) && spaced.test(after.slice(0, 1)) ? " " : ""];
}

// Returns the code for which a word counts most, and how strongly, from -1 to 1.
function strongestCode(answer, position, codes) {
  let strongest = { strength: 0 };
  for (const code of codes) {
    const values = answer.values.get(code);
    if (!values) continue;
    // A likely code is fairly likely at every word, so only the words that come near its peak are set off.
    const peak = answer.probabilities.get(code);
    const strength = answer.signed ? values[position] / answer.limit : Math.sqrt(peak) * Math.min(values[position] / (peak || 1), 1) ** 6;
    if (!strongest.code || strength > strongest.strength) strongest = { code, strength };
  }
  return strongest;
}

const LEAST_REAL_RISE = 0.03;
const LEAST_CONVINCING = 0.25; // a code that is suggested below this is only the best of a bad lot

function describeChange(before, now) {
  const withPercent = (code) => `“${code}” (${percent(now.probabilities.get(code))})`;
  const withChange = (code) => `“${code}” (${percent(before.probabilities.get(code))} → ${percent(now.probabilities.get(code))})`;
  const isConvincing = (code) => now.probabilities.get(code) >= LEAST_CONVINCING;
  const hasRisen = (code) => now.probabilities.get(code) - before.probabilities.get(code) >= LEAST_REAL_RISE && isConvincing(code);
  const gained = now.suggested.filter((code) => !before.suggested.includes(code));
  const lost = before.suggested.filter((code) => !now.suggested.includes(code));
  const [risen, leftOver] = [gained.filter(hasRisen), gained.filter((code) => !hasRisen(code))];
  const lines = [
    lost.length && `No longer suggested: ${lost.map(withChange).join(", ")}.`,
    risen.length && `Now suggested: ${risen.map(withChange).join(", ")}.`,
    leftOver.length && `For want of a better code, the best bet is now ${(now.suggested.some(isConvincing) ? leftOver : now.suggested).map(withPercent).join(", ")}.`,
  ].filter(Boolean);
  if (lines.length) return lines.join("\n");
  const isUnsure = now.suggested.some((code) => now.probabilities.get(code) < 0.5);
  const suggested = `${before === now ? "Suggested" : "Still suggested"}: ${now.suggested.map(withPercent).join(", ") || "no code"}.`;
  return suggested + (isUnsure ? " A code under 50% is suggested where it is still the best bet." : "");
}
