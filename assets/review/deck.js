// Which response is on screen, and what each action does to it. No DOM here.
// The server sends the next responses ahead of time, so a key press never waits for it.

// A code made on the card goes by its name until the server has given it an id.
function newCode(name) {
  return { id: `new:${name}`, name, definition: "", number: "", parent: "" };
}

function isNew(id) {
  return typeof id === "string";
}

class Deck {
  constructor(data, outbox) {
    this.outbox = outbox;
    this.cards = new Map();
    this.codes = new Map();
    this.trail = []; // the cards shown so far
    this.undoable = [];
    this.redoable = [];
    this.queue = data.chosen;
    this.keys = data.keys;
    this.take(data);
    for (const { card, ...step } of data.history) {
      this.undoable.push({ ...step, card: this.adopt(card) });
      this.trail.push(this.cards.get(card.key));
    }
    this.show(this.trail.length);
  }

  get card() {
    return this.trail[this.at];
  }

  take(data) {
    this.data = data;
    const ids = new Map(data.codes.map(({ id, name }) => [`new:${name}`.toLowerCase(), id]));
    const real = (id) => (isNew(id) && ids.get(id.toLowerCase())) || id;
    for (const standing of this.undoable.flatMap(({ card, before }) => [card.standing, before])) {
      standing.codes = standing.codes?.map(real) ?? null;
    }
    const inUse = ({ id }) => isNew(id) && (isNew(real(id)) || this.draft?.rows.includes(id));
    const unsaved = [...this.codes.values()].filter(inUse);
    this.codes = new Map([...data.codes, ...unsaved].map((code) => [code.id, code]));
  }

  // The card on screen never changes under the coder's hands; new data only fills an empty screen.
  update(data) {
    this.take(data);
    if (data.answered?.ticket === this.outbox.extra.queue?.ticket) delete this.outbox.extra.queue;
    if (data.annotating === this.outbox.extra.annotate?.ticket) delete this.outbox.extra.annotate;
    if (data.keyChosen === this.outbox.extra.codeKey?.ticket) delete this.outbox.extra.codeKey;
    if (!this.outbox.extra.codeKey) this.keys = data.keys;
    if (this.switching) return;
    this.queue = data.chosen;
    if (data.focus && data.focus.ticket !== this.ticket) {
      this.ticket = data.focus.ticket;
      this.show(this.trail.push(this.adopt(data.focus.card)) - 1);
      const left = window.surveyCoderLeftCard; // with its ticks, if the coder went to What-if and has come back
      if (left?.key === this.card.key && left.last === this.card.standing.last) {
        this.draft = left.draft;
        for (const id of left.draft.rows.filter(isNew)) this.codes.set(id, newCode(id.slice(4)));
      }
      window.surveyCoderLeftCard = null;
    } else if (!this.card) {
      this.draw();
    }
  }

  get switching() {
    return Boolean(this.outbox.extra.queue);
  }

  // Choosing another order clears the screen until the server has answered.
  choose(changes) {
    this.queue = { ...this.queue, ...changes };
    this.outbox.extra.queue = { ...this.queue, ticket: randomId() };
    this.outbox.send();
    if ("propagate" in changes) return;
    this.trail = this.trail.filter((card) => this.undoable.some((done) => done.card === card));
    this.show(this.trail.length);
  }

  adopt(card) {
    this.cards.set(card.key, Object.assign(this.cards.get(card.key) ?? {}, card));
    return this.cards.get(card.key);
  }

  show(index) {
    this.at = index;
    if (!this.card) return;
    const { standing, asks, suggestion, likely, views } = this.card;
    const chosen = (standing.codes ?? suggestion ?? []).filter((id) => this.codes.has(id) && (!asks || asks.includes(id)));
    const all = this.data.codes.map((code) => code.id); // without suggestions, no code may stand out
    const contested = views.flatMap(([, codes]) => codes);
    const rows = asks ?? (likely ? [...chosen, ...contested, ...likely, ...(all.length <= 9 ? all : [])] : [...contested, ...all]);
    if (!this.card.blind && (likely || standing.codes)) this.outbox.noteSeen(this.data.coder, this.card.key);
    const judged = asks ?? [...this.codes.keys()];
    if (!asks && new Set(rows).size === all.length - 1) rows.push(...all); // saying "1 more code" would take its line
    this.draft = { chosen: new Set(chosen), rows: [...new Set(rows)], judged, unsure: standing.unsure, reason: standing.reason };
  }

  // The server's queue is older than the decisions on their way, so it may still hold their responses,
  // or answers identical to them.
  draw() {
    const sent = this.outbox.pending.filter((decision) => decision.action !== "undo");
    const waiting = new Set(this.outbox.pending.map((decision) => decision.response));
    const copied = new Set((this.queue.propagate && this.queue.order !== "blind" ? sent : []).map(({ response }) => this.cards.get(response)?.answer));
    const fresh = JSON.stringify([this.queue.order, this.queue.code]) === JSON.stringify([this.data.chosen.order, this.data.chosen.code]);
    const next = fresh && this.data.queue.find((card) => !waiting.has(card.key) && !copied.has(card.answer));
    this.show(next ? this.trail.push(this.adopt(next)) - 1 : this.trail.length);
  }

  advance() {
    const ahead = this.trail.findIndex((card, i) => i > this.at && card.standing.status === "open");
    if (ahead >= 0) this.show(ahead);
    else this.draw();
  }

  toggle(code) {
    const { chosen, rows } = this.draft;
    if (!this.codes.has(code.id)) this.codes.set(code.id, code);
    if (!rows.includes(code.id)) rows.push(code.id);
    if (chosen.delete(code.id)) return;
    for (const other of chosen) if (this.clash(code.id, other)) chosen.delete(other);
    chosen.add(code.id);
  }

  codeWithKey(key) {
    return [...this.codes.values()].find((code) => this.keys[code.id] === key);
  }

  // As on the server, a code that had the key takes this code's earlier one.
  chooseKey(code, key) {
    const holder = this.codeWithKey(key);
    this.keys = { ...this.keys, ...(holder && { [holder.id]: this.keys[code.id] }), [code.id]: key };
    const choices = [...(this.outbox.extra.codeKey?.choices ?? []), [code.id, key]];
    this.outbox.extra.codeKey = { choices, ticket: randomId() };
    this.outbox.send();
  }

  clash(...ids) {
    return this.data.oneCode || ids.some((id) => this.codes.get(id)?.exclusive);
  }

  copy(names) {
    this.draft.chosen.clear();
    for (const code of this.data.codes) if (names.includes(code.name)) this.toggle(code);
  }

  post(card, fields) {
    const { group, coder } = this.data;
    return this.outbox.add({ group, coder, response: card.key, after: card.standing.last, ...fields });
  }

  record(action, codes) {
    const { card } = this;
    const { unsure, reason, rows } = this.draft;
    const earlier = card.asks ? (card.standing.codes ?? []).filter((id) => !rows.includes(id)) : [];
    const ousted = earlier.filter((other) => codes?.some((id) => this.clash(id, other)));
    const ids = (all) => (codes ? all : []).filter((id) => !isNew(id));
    const request = this.post(card, {
      action, unsure, reason, suggestion: card.suggestion, model: card.model, asked: Boolean(card.asks),
      blind: card.blind,
      codes: ids(codes),
      judged: ids([...new Set([...this.draft.judged, ...rows, ...ousted])]),
      newCodes: (codes ?? []).filter(isNew).map((id) => id.slice(4)),
      propagate: Boolean(codes) && this.queue.propagate,
    });
    const together = codes && this.queue.propagate ? card.identical : 0;
    this.undoable.push({ request, card, before: card.standing, together });
    this.redoable = [];
    const others = earlier.filter((id) => !ousted.includes(id));
    const outcome = codes ? { status: "coded", codes: [...others, ...codes], who: this.data.coder } : {};
    const status = card.standing.status === "open" ? "skipped" : card.standing.status;
    card.standing = { ...card.standing, status, ...outcome, unsure, reason, last: request };
    this.advance();
  }

  skip() {
    const { status, unsure, reason } = this.card.standing;
    const noted = this.draft.unsure !== unsure || this.draft.reason !== reason;
    const queued = this.data.queue.some((card) => card.key === this.card.key) && this.at === this.trail.length - 1;
    if (status !== "coded" || noted || queued) this.record("skip", null);
    else if (this.at < this.trail.length - 1) this.show(this.at + 1);
    else this.draw();
  }

  back() {
    if (this.at > 0) this.show(this.at - 1);
  }

  // Returns the step that it undid.
  undo() {
    const step = this.undoable.pop();
    const { card } = step;
    const undo = this.post(card, { action: "undo", undoes: step.request });
    this.redoable.push({ ...step, undo, after: card.standing });
    card.standing = { ...step.before, last: undo };
    // The undone card goes just before the card that was on screen, so that going on retraces the way back.
    const [behind, ahead] = [this.trail.slice(0, this.at), this.trail.slice(this.at)].map((cards) =>
      cards.filter((other) => other !== card),
    );
    this.trail = [...behind, card, ...ahead];
    this.show(behind.length);
    return step;
  }

  // Returns the step that it redid. The server knows what the undo took back, so only the undo is named.
  redo() {
    const { undo, after, ...step } = this.redoable.pop();
    const { card } = step;
    const request = this.post(card, { action: "code", undoes: undo });
    this.undoable.push({ ...step, request });
    card.standing = { ...after, last: request };
    if (card === this.card) this.advance();
    return step;
  }
}
