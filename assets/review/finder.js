// The box that finds any code by its name, number, category or definition, or makes a new one.
class Finder {
  constructor(input, list, deck, pick) {
    Object.assign(this, { input, list, deck, pick, matches: [] });
    input.oninput = input.onfocus = () => this.render(-1);
    input.onblur = () => {
      Object.assign(input, { value: "", ariaExpanded: "false" });
      list.hidden = true;
    };
  }

  onKey(key) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[key];
    if (step) this.render(this.at + step);
    else if (key === "Enter" && this.at < 0 && this.input.value.trim() && this.matches.length) this.render(0);
    else if (key === "Enter") this.pick(this.matches[this.at]);
    else if (key === "Escape") this.pick();
    else return false;
    return true;
  }

  render(index) {
    const typed = this.input.value.trim().replace(/\s+/g, " ");
    const query = folded(typed);
    const words = query.split(" ");
    const rank = ({ name, number, parent, definition }) =>
      [
        folded(name) === query,
        query && number === query,
        folded(name).startsWith(query),
        words.every((word) => folded(name).includes(word)),
        words.every((word) => folded(`${parent} ${definition}`).includes(word)),
      ].indexOf(true);
    this.matches = [...this.deck.codes.values()].filter((code) => rank(code) >= 0).sort((a, b) => rank(a) - rank(b));
    const found = this.matches.length;
    const isNewName = typed && query !== "(no code)" && !this.matches.some((code) => rank(code) === 0);
    if (isNewName && this.deck.data.mayAddCodes) this.matches.push(newCode(typed));
    // A slip of the finger must not make a code: the new one is reached only by an arrow, a click or a first Enter.
    this.at = Math.max(found && typed ? 0 : -1, Math.min(index, this.matches.length - 1));
    this.list.replaceChildren(...this.matches.map((code, i) => this.option(code, i, i >= found)));
    this.list.hidden = false;
    this.input.ariaExpanded = "true";
    this.input.setAttribute("aria-activedescendant", this.at < 0 ? "" : `match-${this.at}`);
    this.list.children[this.at]?.scrollIntoView({ block: "nearest" });
  }

  option(code, i, isNew) {
    const ticked = this.deck.draft.chosen.has(code.id) ? "✓ " : "";
    const key = this.deck.keys[code.id] ? ` (key ${this.deck.keys[code.id].toUpperCase()})` : "";
    const title = isNew ? `Create the code “${code.name}”` : `${ticked}${code.number} ${code.name}${key}`.trim();
    const about = isNew ? (i === this.at ? "Press Enter to create it" : "Press ↓ to reach this, then Enter") : [code.parent, code.definition].filter(Boolean).join(": ");
    const parts = [element("span", { className: "name" }, title), element("span", { className: "definition" }, about)];
    const option = element("li", { id: `match-${i}`, role: "option", ariaSelected: i === this.at }, ...parts);
    option.onmousedown = (event) => {
      event.preventDefault();
      this.pick(code);
    };
    return option;
  }
}
