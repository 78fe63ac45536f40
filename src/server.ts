// `reprise/server`: the HTTP API of `reprise serve`, for a server of your own.
export { createHandler, type Handler, type HandlerOptions } from "./server/handler.ts";
