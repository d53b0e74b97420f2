// The table that compares pinned variants with the original, as in Card and Smith's Figure 5.

const LONGEST_WHOLE_TEXT = 90; // characters; of a longer variant, only the changes are shown

// Returns a variant's text with its new words underlined, followed by the original's words that it lacks, struck out.
function markChanges(answer, original) {
  const between = (start, end) => (answer.text.length > LONGEST_WHOLE_TEXT && answer.text.slice(start, end).trim() ? " … " : answer.text.slice(start, end));
  const pieces = [];
  let end = 0;
  for (const word of answer.words.filter(({ added }) => added)) {
    pieces.push(between(end, word.start), element("ins", {}, answer.text.slice(word.start, word.end)));
    end = word.end;
  }
  const removed = answer.removed.map((position) => original.words[position]).filter(Boolean);
  return [...pieces, between(end), ...removed.flatMap(({ start, end }) => [" ", element("del", {}, original.text.slice(start, end))])];
}

function renderPins(table, variants, codes, { use, unpin }) {
  const [original] = variants;
  const row = (variant, index) => {
    const { answer } = variant;
    const cells = codes.map((code) => {
      const probability = answer?.probabilities.get(code);
      const cell = element("td", {}, `${answer?.suggested.includes(code) ? "✓ " : ""}${percent(probability)}`);
      cell.style.setProperty("--now", probability ?? 0);
      return cell;
    });
    const text = index && answer && original.answer ? markChanges(answer, original.answer) : [variant.text];
    const question = variant.question === original.question ? "" : ` (as an answer to ${variant.question})`;
    const buttons = [element("button", { onclick: () => use(variant) }, "Edit")];
    if (index) buttons.push(element("button", { onclick: () => unpin(variant) }, "Unpin"));
    const heading = element("th", { scope: "row", dir: "auto", title: variant.text }, element("div", {}, index ? "" : element("b", {}, "Original: "), ...text, question));
    return element("tr", {}, heading, ...cells, element("td", {}, ...buttons));
  };
  const headings = ["Text", ...codes, element("span", { className: "unseen" }, "Actions")].map((title) => element("th", { scope: "col" }, title));
  table.replaceChildren(element("thead", {}, element("tr", {}, ...headings)), element("tbody", {}, ...variants.map(row)));
}
