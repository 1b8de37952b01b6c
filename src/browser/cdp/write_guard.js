// Brings what no interception sees before the policy: messages over WebSockets, and the causes of
// requests. Other ways to send that cannot be judged are taken away, as in a browser without them.
//
// It runs before the scripts of each document and worker, and only while writes are guarded.
// write_guard.rs calls it with a token that the page never sees, and so cannot answer with.

/** @param {string} token */
function guardWrites(token) {
  /** @type {any} */
  const scope = globalThis;
  const tell = scope.__browseUrlTell;
  delete scope.__browseUrlTell;
  if (Object.hasOwn(scope, "__browseUrlAnswer")) return;

  // The page may replace any of these later.
  const { apply } = Reflect;
  const { stringify } = JSON;
  const { send } = WebSocket.prototype;
  const { slice } = String.prototype;
  const clone = structuredClone;
  const urlOf = Object.getOwnPropertyDescriptor(WebSocket.prototype, "url")?.get ?? (() => "");
  const MAX_SHOWN_LENGTH = 20000;

  /**
   * Messages by their numbers. They are sent in that order, once each has its answer.
   * @type {Record<number, { socket: WebSocket, data: any, allowed: boolean | null }>}
   */
  const held = Object.create(null);
  let lastNumber = 0;
  let nextToSend = 1;

  WebSocket.prototype.send = new Proxy(send, {
    apply(_, socket, args) {
      const url = apply(urlOf, socket, []);
      // The page may use its buffer again before the answer comes.
      const isBinary = args[0] instanceof ArrayBuffer || ArrayBuffer.isView(args[0]);
      const isText = !isBinary && !(args[0] instanceof Blob);
      const data = isText ? `${args[0]}` : clone(args[0]);
      const text = isText ? apply(slice, data, [0, MAX_SHOWN_LENGTH]) : "(binary)";
      held[++lastNumber] = { socket, data, allowed: null };
      tell?.(
        `{"message":{"number":${lastNumber},"url":${stringify(url)},"text":${stringify(text)}}}`,
      );
    },
  });

  /** @type {(given: string, number: number, allowed: boolean) => void} */
  const answer = (given, number, allowed) => {
    if (given !== token) return;
    held[number].allowed = allowed;
    for (; typeof held[nextToSend]?.allowed === "boolean"; delete held[nextToSend++]) {
      const message = held[nextToSend];
      const isOpen = message.socket.readyState === WebSocket.OPEN;
      if (message.allowed && isOpen) apply(send, message.socket, [message.data]);
    }
  };
  Object.defineProperty(scope, "__browseUrlAnswer", { value: answer });

  /** @param {any} event from injected/requests.js */
  const tellCause = (event) => tell?.(`{"cause":${event.detail}}`);
  addEventListener("browse-url:sending", tellCause);

  const UNJUDGED = ["WebSocketStream", "WebTransport", "SharedWorker", "fetchLater"];
  for (const name of [...UNJUDGED, "RTCPeerConnection", "webkitRTCPeerConnection"]) {
    delete scope[name];
  }
  delete Object.getPrototypeOf(navigator).serviceWorker;
}
