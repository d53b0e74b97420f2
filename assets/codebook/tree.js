// The codebook's tree. It says which code is open and which are ticked, and where codes were dropped. The page acts.
class Tree {
  constructor(root) {
    Object.assign(this, { root, list: root.querySelector("#tree"), search: root.querySelector("#search"), folded: new Set(), ticked: new Set() });
    this.search.oninput = () => this.render();
    this.search.onkeydown = (event) => {
      if (event.key === "ArrowDown" || event.key === "Enter") this.list.firstChild?.focus();
      event.stopPropagation(); // Streamlit cannot see into the component, and would take letters for its shortcuts
    };
  }

  update({ data, setStateValue }) {
    // The page has the last word only after it has changed something, since its answers can lag behind the clicks.
    if (data.version !== this.data?.version) Object.assign(this, { open: data.open, ticked: new Set(data.ticked) });
    Object.assign(this, { data, setStateValue });
    this.render();
  }

  send(drop = null) {
    this.setStateValue("choice", { version: this.data.version, open: this.open, ticked: [...this.ticked], drop, time: Date.now() });
    this.render();
  }

  visibleNodes() {
    const words = folded(this.search.value).split(" ").filter(Boolean);
    const matches = (node) => words.every((word) => folded(`${node.number} ${node.name} ${node.definition}`).includes(word));
    return this.data.nodes.filter((node) => (words.length ? matches(node) : !node.above.some((name) => this.folded.has(name))));
  }

  render() {
    const focused = this.root.activeElement?.dataset.name;
    const nodes = this.visibleNodes();
    const entry = nodes.find(({ name }) => name === focused) ?? nodes.find(({ id }) => id && id === this.open) ?? nodes[0];
    this.list.replaceChildren(...nodes.map((node) => this.row(node, node === entry)));
    if (focused) this.list.children[nodes.indexOf(entry)]?.focus({ preventScroll: true });
  }

  row(node, isEntry) {
    const isFolded = this.folded.has(node.name);
    const stopping = (work) => (event) => {
      event.stopPropagation();
      work();
    };
    const parts = [
      element("span", { className: "fold", ariaHidden: "true", onclick: stopping(() => this.fold(node, !isFolded)) }, node.isParent ? (isFolded ? "▸" : "▾") : ""),
      element("span", { className: "tick", ariaHidden: "true", hidden: !this.data.mayEdit, onclick: stopping(() => this.tick(node)) }),
      element("span", { className: "name", dir: "auto" }, `${node.number} ${node.label}`.trim()),
    ];
    const row = element(
      "div",
      {
        role: "treeitem",
        tabIndex: isEntry ? 0 : -1,
        draggable: this.data.mayEdit && Boolean(node.id),
        ariaLevel: node.above.length + 1,
        ariaSelected: String(node.codes.every((id) => this.ticked.has(id))),
        ariaCurrent: String(Boolean(node.id) && node.id === this.open),
        ariaExpanded: node.isParent ? String(!isFolded) : null,
        onclick: () => this.choose(node),
        onkeydown: (event) => this.onKey(event, node),
      },
      element("span", { className: "label" }, ...parts),
      ...["given", "suggested"].map((use) => element("span", {}, node[use].toLocaleString(), element("span", { className: "unseen" }, ` ${use}`))),
    );
    row.dataset.name = node.name;
    row.style.setProperty("--depth", node.above.length);
    this.listenForDrops(row, node);
    return row;
  }

  choose(node) {
    if (!node.id) return this.fold(node, !this.folded.has(node.name));
    this.open = node.id;
    this.ticked.clear();
    this.send();
  }

  // A heading's box ticks every code under it.
  tick({ codes }) {
    const areTicked = codes.every((id) => this.ticked.has(id));
    for (const id of codes) areTicked ? this.ticked.delete(id) : this.ticked.add(id);
    this.send();
  }

  fold(node, isFolded) {
    if (node.isParent && isFolded) this.folded.add(node.name);
    else this.folded.delete(node.name);
    this.render();
  }

  onKey(event, node) {
    const row = event.currentTarget;
    const moves = { ArrowDown: row.nextSibling, ArrowUp: row.previousSibling ?? this.search, Home: this.list.firstChild, End: this.list.lastChild };
    if (event.key in moves) moves[event.key]?.focus();
    else if (event.key === "ArrowLeft" || event.key === "ArrowRight") this.fold(node, event.key === "ArrowLeft");
    else if (event.key === "Enter") this.choose(node);
    else if (event.key === " " && this.data.mayEdit) this.tick(node);
    else return;
    event.preventDefault();
  }

  // Dropped on a row's upper edge, codes go before it. Dropped on the rest, they go under it.
  listenForDrops(row, node) {
    row.ondragstart = () => (this.dragged = this.ticked.has(node.id) ? [...this.ticked] : [node.id]);
    row.ondragend = () => (this.dragged = null);
    row.ondragleave = () => delete row.dataset.drop;
    row.ondragover = (event) => {
      if (!this.dragged || this.dragged.includes(node.id)) return;
      const { top, height } = row.getBoundingClientRect();
      row.dataset.drop = node.id && event.clientY < top + height / 3 ? "before" : "under";
      event.preventDefault();
    };
    row.ondrop = () => {
      this.ticked = new Set(this.dragged);
      this.send({ [row.dataset.drop]: node.name });
    };
  }
}

export default function (component) {
  const root = component.parentElement;
  root.tree ??= new Tree(root);
  root.tree.update(component);
}
