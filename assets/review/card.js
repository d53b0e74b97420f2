// Draws the deck and turns keys and clicks into its actions.
const KEYS = {
  Enter: "save", 0: "none", n: "none", y: "yes", s: "skip", ArrowRight: "skip", b: "back", ArrowLeft: "back", z: "undo",
  u: "unsure", r: "reason", "/": "search", a: "search", w: "whatIf", "?": "help",
  c: "copy", m: "annotate", q: "order", i: "propagate", Escape: "dismiss", k: "rekey", ArrowDown: "down", ArrowUp: "up",
};

class Card {
  constructor(root, data) {
    this.root = root;
    this.outbox = new Outbox(data.project);
    this.deck = new Deck(data, this.outbox);
    this.notice = "";
    this.finder = new Finder(this.$("search"), this.$("matches"), this.deck, (code) => this.act("toggle", code));
    if (!data.mayAddCodes) this.$("search").placeholder = "Find a code: press / and type";
    this.listen();
    this.$("card").focus({ preventScroll: true });
  }

  $(id) {
    return this.root.querySelector(`#${id}`);
  }

  update(component) {
    const { data } = component;
    const before = this.deck.card;
    const keysBefore = JSON.stringify(this.deck.keys);
    const saved = this.outbox.connect(component, () => this.root.isConnected);
    if (saved.length && data.notices.length) this.notice = data.notices.join("\n");
    this.data = data;
    this.deck.update(data);
    if (data.more && !this.outbox.pending.length) this.outbox.send(); // the server had no time to explain the whole queue
    if (!before || before !== this.deck.card) this.render();
    else if (keysBefore !== JSON.stringify(this.deck.keys)) this.render();
    else this.renderStatus();
  }

  listen() {
    const onKey = (event) => {
      if (this.root.isConnected) this.onKey(event);
      else window.removeEventListener("keydown", onKey, true);
    };
    window.addEventListener("keydown", onKey, true); // before Streamlit's own shortcuts
    // A link that was clicked keeps the focus, and would take the next Enter.
    const onClick = (event) => {
      if (!this.root.isConnected) window.removeEventListener("click", onClick, true);
      else if (event.detail && event.target.closest?.("a")) this.$("card").focus({ preventScroll: true });
    };
    window.addEventListener("click", onClick, true);
    for (const button of this.root.querySelectorAll("[data-action]")) {
      button.onclick = () => this.act(button.dataset.action);
    }
    this.$("reason").oninput = (event) => (this.deck.draft.reason = event.target.value);
    this.$("annotate").onmousedown = (event) => event.preventDefault(); // or the selection would be lost
    this.$("dismiss").onclick = () => this.act("dismiss");
    this.$("propagate").onchange = () => this.act("propagate");
    for (const select of [this.$("order"), this.$("queue-code")]) {
      select.onpointerdown = () => (this.byKeys = false);
      select.onchange = () => (this.byKeys ? this.renderQueueCodes() : this.act("choose"));
    }
  }

  onKey(event) {
    const [target] = event.composedPath();
    if (event.isComposing || event.altKey || document.querySelector("[role=dialog]")) return;
    const undo = (event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "z";
    if ((event.ctrlKey || event.metaKey) && !undo) return;
    let handled;
    if (target === this.$("search")) handled = this.finder.onKey(event.key);
    else if (target === this.$("order") || target === this.$("queue-code")) handled = this.onQueueKey(target, event.key);
    else if (target === this.$("reason")) handled = ["Enter", "Escape"].includes(event.key) && this.act("nothing");
    else if (target.closest?.("input:not([type=checkbox]), textarea, [role=listbox], [role=dialog], [role=menu]")) return;
    else if (event.key === "Enter" && target.closest?.("button, a, summary") && target.matches(":focus-visible")) return;
    else if (this.rekeying && event.key !== "Shift") handled = this.act("key", event.key.toLowerCase());
    else if (event.key.length === 1 && this.data.freeKeys.includes(event.key.toLowerCase())) handled = event.repeat || this.act("toggle", this.deck.codeWithKey(event.key.toLowerCase()));
    else {
      let action = KEYS[event.key] ?? KEYS[event.key.toLowerCase()];
      if (action === "undo" && event.shiftKey) action = "redo";
      handled = action && (event.repeat || this.act(action)); // a key held down decides once
    }
    if (handled) {
      event.preventDefault();
      event.stopImmediatePropagation();
    }
  }

  // Arrow keys only move through the choices, because some take a while to prepare. Enter chooses one.
  onQueueKey(select, key) {
    this.byKeys = true;
    if (key === "Enter" && select === this.$("order") && !this.$("queue-code").hidden) this.$("queue-code").focus();
    else if (key === "Enter" || key === "Escape") this.act(key === "Enter" ? "choose" : "nothing");
    else return false;
    return true;
  }

  act(action, code) {
    const { deck } = this;
    this.passage = this.selectedPassage();
    this.hint = "";
    this.$("taken-back").textContent = "";
    const focusedRow = [...this.$("rows").querySelectorAll("input")].findIndex((box) => box.matches(":focus-visible"));
    const rekeying = this.rekeying;
    this.rekeying = null;
    this.$("card").focus({ preventScroll: true });
    if (action === "back") deck.back();
    else if (action === "undo" && deck.undoable.length) this.tell("Undone", deck.undo());
    else if (action === "redo" && deck.redoable.length) this.tell("Redone", deck.redo());
    else if (action === "help") this.$("help").open = !this.$("help").open;
    else if (action === "goOn") this.goOn();
    else if (action === "dismiss") [this.notice, this.$("help").open] = ["", false];
    else if (action === "order") this.$("order").focus();
    else if (action === "propagate") deck.choose({ propagate: !deck.queue.propagate });
    else if (action === "choose") deck.choose({ order: this.$("order").value, code: this.renderQueueCodes() });
    else if (action === "key") this.finishRekeying(rekeying, code);
    else if (action === "rekey") this.startRekeying(code ?? deck.codes.get(deck.draft?.rows[focusedRow] ?? this.pointed));
    else if (deck.card) this.actOnCard(action, code);
    this.render();
    const row = { down: focusedRow + 1, up: Math.max(focusedRow - 1, 0) }[action] ?? (["toggle", "rekey", "key"].includes(action) ? focusedRow : -1);
    if (deck.card) this.$("rows").querySelectorAll("input")[Math.min(row, deck.draft.rows.length - 1)]?.focus({ focusVisible: true });
    if (action === "toggle" && code) this.speak(`${code.name} ${deck.draft?.chosen.has(code.id) ? "ticked" : "unticked"}`);
    else if (action === "help" && this.$("help").open) this.speak(this.$("keys").innerText);
    else if (this.hint) this.speak(this.hint);
    return true;
  }

  // Leaves a queue that is done: for the responses that are not coded yet or, without any, for the results.
  goOn() {
    if (this.data.coded < this.data.total) this.deck.choose({ order: this.data.orders[0][0], code: null });
    else document.querySelector('.st-key-steps a[href$="results"]')?.click();
  }

  startRekeying(code) {
    this.rekeying = code && !isNew(code.id) ? code : null;
    this.hint = this.rekeying ? `Press the new key for “${code.name}”: 1 to 9, or ${this.freeLetters()}.` : "Reach a code with ↓ first, then press K.";
  }

  finishRekeying(code, key) {
    if (key.length === 1 && this.data.freeKeys.includes(key)) this.deck.chooseKey(code, key);
    else if (key !== "escape") this.hint = `That key is taken. Codes can have 1 to 9, or ${this.freeLetters()}.`;
  }

  freeLetters() {
    return [...this.data.freeKeys.replace(/\d/g, "").toUpperCase()].join(" ");
  }

  keyOf(id) {
    return this.deck.keys[id]?.toUpperCase() ?? "";
  }

  // A code keeps its colour from card to card, as it does its key.
  colourOf(id) {
    return COLOURS[Math.max([...this.deck.codes.keys()].indexOf(id), 0) % COLOURS.length];
  }

  // Says what an undo or a redo did, since a batch reaches further than the card on screen.
  tell(verb, { card, together }) {
    const others = together ? `, and ${together.toLocaleString()} more that ${together > 1 ? "were" : "was"} decided with it` : "";
    this.$("taken-back").textContent = `${verb}: the decision on response ${card.id}${others}.`;
  }

  actOnCard(action, code) {
    const { deck } = this;
    const { card } = deck;
    if (action === "toggle" && code) deck.toggle(code);
    else if (action === "none") deck.record("code", []);
    else if (action === "yes" && card.asks?.length === 1) deck.record("code", card.asks);
    else if (action === "copy" && card.similar.length && !card.asks) deck.copy(card.similar[0][1]);
    else if (action === "skip") deck.skip();
    else if (action === "unsure") deck.draft.unsure = !deck.draft.unsure;
    else if (action === "search" || action === "reason") this.$(action).focus();
    else if (action === "save") this.save();
    else if (action === "annotate") {
      this.outbox.extra.annotate = { key: card.key, passage: this.passage, codes: [...deck.draft.chosen], ticket: randomId() };
      this.outbox.send();
    } else if (action === "whatIf" && card.mayExplain) {
      window.surveyCoderLeftCard = { key: card.key, last: card.standing.last, draft: deck.draft };
      this.outbox.extra.whatIf = card.key;
      this.outbox.send();
    }
  }

  // Only Chromium gives a shadow root a selection of its own.
  selectedPassage() {
    const words = String(this.root.getSelection?.() ?? document.getSelection()).trim();
    return this.$("text").textContent.replace(/\s+/g, " ").includes(words.replace(/\s+/g, " ")) ? words : "";
  }

  save() {
    const { card, draft } = this.deck;
    // Enter alone must never say "no code applies" for the coder, unless that is what is on screen.
    const offered = card.asks || card.views.length ? null : (card.standing.codes ?? card.suggestion);
    if (!draft.chosen.size && offered?.length !== 0) {
      this.hint = "Choose a code first, or press 0 if no code applies.";
      return;
    }
    const wasCoded = card.standing.status === "coded" && !card.asks;
    this.deck.record("code", [...draft.chosen]);
    if (wasCoded) this.$("taken-back").textContent = `Saved your new codes for respondent ${card.id}.`;
  }

  render() {
    const { card, draft, codes } = this.deck;
    this.renderStatus();
    this.$("response").hidden = !card;
    this.$("card").dataset.key = card?.key ?? "";
    if (!card) return;
    const { status, who } = card.standing;
    const { suggestion, asks } = card;
    const state = { coded: `coded${who ? ` by ${who}` : ""}`, disputed: "disputed", skipped: "skipped" };
    this.$("question").textContent = card.question;
    this.$("about").textContent = [`Respondent ${card.id}`, card.wave, state[status]].filter(Boolean).join(" · ");
    const identical = `${card.identical.toLocaleString()} identical answer${card.identical > 1 ? "s" : ""}`;
    const changesCopies = status === "coded" && !asks;
    const outcome = this.deck.queue.propagate
      ? `${changesCopies ? "Saving also changes the codes of" : "Also decides"} ${identical}.`
      : `${identical} ${changesCopies ? "will not be changed" : "left to decide"}.`;
    const copies = card.identical ? outcome : "";
    this.$("opinion").textContent = card.opinion;
    this.$("remark").textContent = [card.remark, copies].filter(Boolean).join(" ");
    this.$("reason").value = draft.reason;
    this.$("unsure").ariaPressed = String(draft.unsure);
    this.$("hint").textContent = this.hint || this.aboutSuggestion(card);
    this.$("what-if").disabled = !card.mayExplain;
    this.$("skip-label").textContent = status === "coded" && !asks ? "Next" : "Skip";
    const yesOrNo = asks?.length === 1 && !draft.chosen.size;
    const hidden = asks ? 0 : codes.size - draft.rows.length;
    this.$("more").textContent = hidden > 0 ? `${hidden} more code${hidden > 1 ? "s" : ""}: press / to find one` : "";
    this.$("legend").hidden = !card.pieces.some(([, behind]) => behind.length);
    this.$("save").dataset.action = yesOrNo ? "yes" : "save";
    this.$("save-key").textContent = yesOrNo ? "Y" : "Enter";
    this.$("none-key").textContent = asks?.length === 1 ? "N" : "0";
    this.$("none-label").textContent = !asks ? "No code applies" : asks.length > 1 ? "None of these" : "No";
    const unchanged = suggestion?.length === draft.chosen.size && suggestion.every((code) => draft.chosen.has(code));
    this.$("save-label").textContent = yesOrNo ? "Yes" : unchanged ? "Accept" : "Save";
    draft.rows = draft.rows.filter((id) => codes.has(id));
    this.$("rows").replaceChildren(...draft.rows.map((code) => this.row(code)));
    const similar = card.similar.map(([text, names]) =>
      element("div", { dir: "auto" }, element("span", {}, text), element("b", {}, names.join("; ") || "No code applies")),
    );
    const views = card.views.map(([who, ids, reason]) => {
      const given = ids.map((id) => codes.get(id)?.name).join("; ") || "No code applies";
      return element("div", { dir: "auto" }, element("span", {}, reason ? `${who}: ${reason}` : who), element("b", {}, given));
    });
    const [title, beside] = views.length ? ["What each coder gave", views] : ["Similar responses, as coded", similar];
    this.$("similar").replaceChildren(...(beside.length ? [element("h3", {}, title), ...beside] : []));
    this.renderText();
    if (this.spokenOf !== card) this.speak(this.inWords(card));
    this.spokenOf = card;
  }

  speak(words) {
    this.$("spoken").textContent = words;
  }

  // Describes the card for a screen reader: the response, the ticked codes with their words, and the keys of the others.
  inWords(card) {
    const { rows, chosen } = this.deck.draft;
    const described = (id) => {
      const words = card.pieces.filter(([, codes]) => codes.includes(id)).map(([word]) => word);
      const why = chosen.has(id) && words.length ? `for ${words.join(", ")}` : "";
      return [this.keyOf(id), this.deck.codes.get(id).name, percent(card.probabilities[id]), why].filter(Boolean).join(", ");
    };
    const [ticked, others] = [true, false].map((wanted) => rows.filter((id) => chosen.has(id) === wanted).map(described).join("; "));
    const shown = ["question", "text", "opinion", "remark", "hint"].map((id) => this.$(id).textContent);
    return [...shown, `Ticked: ${ticked || "none"}`, others && `Others: ${others}`].filter(Boolean).join(". ");
  }

  aboutSuggestion({ asks, suggestion, calibrated, incomplete, blind }) {
    if (blind) return "Blind: no suggestion, and nobody else's codes.";
    if (asks) return asks.length > 1 ? "Which of these apply?" : `Does “${this.deck.codes.get(asks[0])?.name}” apply? Press Y or N.`;
    if (incomplete) return "The model would suggest a code that has since been split or retired.";
    if (suggestion?.length === 0) return "The model suggests no code.";
    return suggestion && !calibrated ? "The percentages are rough until you have coded more." : "";
  }

  row(id) {
    const { card, draft } = this.deck;
    const code = this.deck.codes.get(id);
    const { name, definition } = code;
    const probability = card.probabilities[id];
    const label = element(
      "label",
      { className: "row", title: definition },
      element("input", { type: "checkbox", checked: draft.chosen.has(id), onchange: () => this.act("toggle", code) }),
      element("kbd", { title: "Click to choose this code's key", onclick: () => !this.act("rekey", code) }, this.keyOf(id) || "·"),
      element("span", { className: "name", dir: "auto" }, name),
      element("span", { className: "definition", dir: "auto" }, definition),
      element("span", { className: "tag" }, card.suggestion?.includes(id) ? "suggested" : ""),
      element("span", { className: "probability" }, percent(probability)),
    );
    label.style.setProperty("--colour", this.colourOf(id));
    label.style.setProperty("--probability", probability ?? 0);
    label.onmousemove = () => this.pointed !== id && this.renderText(id);
    label.onmouseleave = () => this.renderText();
    return label;
  }

  // Marks the words behind the chosen codes, or behind the one pointed at. The code's key says which, as colour alone
  // would not.
  renderText(pointed) {
    const { card, draft } = this.deck;
    if (!card) return; // the queue ran out under the pointer
    this.pointed = pointed;
    const pieces = card.pieces.map(([text, codes]) => {
      const shown = codes.filter((code) => (pointed ? code === pointed : draft.chosen.has(code)));
      if (!shown.length) return text;
      const mark = element("mark", { title: shown.map((code) => this.deck.codes.get(code)?.name).join("; ") }, text);
      mark.dataset.rows = shown.map((code) => this.keyOf(code) || "·").join(",");
      mark.style.setProperty("--colour", this.colourOf(shown[0]));
      return mark;
    });
    this.$("text").replaceChildren(...pieces);
  }

  // Lists the codes that the chosen order can be about, and returns the selected one.
  renderQueueCodes(wanted = Number(this.$("queue-code").value)) {
    const order = this.$("order").value;
    const asked = ({ id, unasked }) => order === "new-code" && (unasked || id === this.deck.queue.code);
    const codes = this.data.codes.filter((code) => order === "one-code" || asked(code));
    const code = codes.find(({ id }) => id === wanted) ?? codes[0];
    setOptions(this.$("queue-code"), codes.map(({ id, name }) => [id, name]), code?.id ?? "");
    this.$("queue-code").hidden = !code;
    return code?.id ?? null;
  }

  renderQueue() {
    const { queue } = this.deck;
    const [accepted, offered] = this.data.accepted;
    if (!this.root.activeElement?.matches("select")) {
      const { blind, disputed, codes } = this.data;
      const waiting = { blind, seen: false, disputes: disputed, "new-code": codes.some((code) => code.unasked) };
      const offers = ([order]) => order === queue.order || (waiting[order] ?? true);
      setOptions(this.$("order"), this.data.orders.filter(offers), queue.order);
      this.renderQueueCodes(queue.code);
    }
    this.$("propagate").checked = queue.propagate;
    const blind = queue.order !== "blind" && this.data.blind;
    this.$("pace").textContent = blind ? `${blind} wait for you in the blind queue` : offered ? `${accepted} of your last ${offered} suggestions accepted unchanged` : "";
  }

  renderStatus() {
    const { coded, total, skipped, error } = this.data;
    const { order, code } = this.deck.queue;
    const waiting = this.outbox.pending.length;
    const left = {
      "new-code": [this.deck.codes.get(code)?.unasked ?? 0, "ask"],
      "second-look": [this.data.doubts, "look at"],
      blind: [this.data.blind, "code blind"],
      disputes: [this.data.disputed, "settle"],
    }[order];
    this.renderQueue();
    Object.assign(this.$("progress"), { max: total || 1, value: coded });
    this.$("progress").style.visibility = left ? "hidden" : ""; // the bar counts all responses, not this queue
    this.$("count").textContent =
      (left && `${left[0].toLocaleString()} left to ${left[1]}`) ||
      `${coded.toLocaleString()} of ${total.toLocaleString()} coded, ${(total - coded).toLocaleString()} left` +
        (skipped ? ` (${skipped.toLocaleString()} skipped)` : "");
    this.$("saved").textContent = waiting ? `Saving ${waiting}…` : "✓ All saved";
    this.$("saved").className = waiting ? "waiting" : "";
    this.$("notice-text").textContent = error ? `Not saved yet; your browser keeps trying. ${error}` : this.notice;
    this.$("notice").hidden = !error && !this.notice;
    this.$("empty").hidden = Boolean(this.deck.card);
    const done = coded < total || left ? "This queue is done. Press Q for another." : "Every response is coded. Press Q for a second look.";
    this.$("empty").textContent = waiting || this.deck.switching ? "Fetching the next response…" : done;
    const { card } = this.deck;
    const canGoOn = coded < total ? order !== "blind" && order !== this.data.orders[0][0] : document.querySelector('.st-key-steps a[href$="results"]');
    this.$("go-on").hidden = Boolean(card || waiting || this.deck.switching || !canGoOn);
    this.$("go-on").textContent = coded < total ? `Go on with the ${(total - coded).toLocaleString()} not coded yet` : "See the results";
    if (order === "blind" && card?.standing.status === "open" && !waiting && !this.data.queue.some(({ key }) => key === card.key)) {
      this.$("hint").textContent = "Another coder has just coded this one, so you can skip it.";
    }
    this.$("back").disabled = this.deck.at <= 0;
    this.$("undo").disabled = !this.deck.undoable.length;
    this.$("redo").disabled = !this.deck.redoable.length;
  }
}

export default function (component) {
  const root = component.parentElement;
  root.card ??= new Card(root, component.data);
  root.card.update(component);
}
