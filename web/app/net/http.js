// Calls to /api/v1. The session is an HttpOnly cookie, so no script holds a token.

/** Where the app is mounted: "/" or a subpath. Every URL is made relative to it. */
export const root = new URL("../", import.meta.url);

/** @typedef {Record<string, string | number | boolean | string[] | undefined>} Query a list repeats its name */

/** A refusal by the server, or by something between here and there. */
export class ApiError extends Error {
  /**
   * @param {string} code one of the protocol's, or "offline" when nothing answered
   * @param {string} [message] the server's own words, in English
   * @param {boolean} [retryable]
   */
  constructor(code, message = "", retryable = false) {
    super(message);
    this.code = code;
    this.retryable = retryable;
  }

  /** @type {string | undefined} tells apart the refusals of one code */
  reason;
  /** @type {number | undefined} the number that was exceeded, or not reached */
  limit;

  /** @param {{code: string, message?: string, retryable?: boolean, reason?: string, limit?: number}} refusal */
  static from({ code, message, retryable, reason, limit }) {
    return Object.assign(new ApiError(code, message, retryable), { reason, limit });
  }
}

/**
 * Reads the answer to a call. A proxy's own error page becomes an ApiError too.
 * @param {number} status 0 when nothing answered
 * @param {string} text
 * @returns {any}
 */
export function readAnswer(status, text) {
  if (status === 0) throw new ApiError("offline", "", true);
  if (status === 204) return undefined;
  let body;
  try {
    body = JSON.parse(text);
  } catch {
    body = null;
  }
  if (body && status < 300) return body;
  if (body?.error?.code) throw ApiError.from(body.error);
  if (status === 413) throw new ApiError("too_large");
  if (status === 429) throw new ApiError("rate_limited", "", true);
  if (status === 403) throw new ApiError("forbidden");
  throw new ApiError("unavailable", "", true);
}

/**
 * @param {string} path under /api/v1, with its leading slash
 * @param {Query} [query]
 */
export function apiURL(path, query = {}) {
  const url = new URL(`api/v1${path}`, root);
  for (const [name, value] of Object.entries(query)) {
    for (const one of [value ?? []].flat()) url.searchParams.append(name, String(one));
  }
  return url.href;
}

/**
 * A template tag that escapes each value as one path segment.
 * @param {TemplateStringsArray} parts
 * @param {...string} values
 */
export function path(parts, ...values) {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

/**
 * @param {string} ref
 * @param {"tiny" | "thumb" | "display"} [size] the cleaned original when left out
 */
export function mediaURL(ref, size) {
  return apiURL(path`/media/${ref}`, { size });
}

const PATIENCE = 30_000;

/**
 * @param {string} method
 * @param {string} url
 * @param {object} [body]
 * @param {Record<string, string>} [headers]
 */
async function call(method, url, body, headers) {
  let status = 0;
  let text = "";
  try {
    const response = await fetch(url, {
      method,
      headers: { ...(body && { "Content-Type": "application/json" }), ...headers },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(PATIENCE),
    });
    text = await response.text();
    status = response.status;
  } catch {
    // Status 0 says that nothing answered.
  }
  return readAnswer(status, text);
}

/** Each resolves to the answer's JSON, or rejects with an ApiError. */
export const api = {
  /** @type {(path: string, query?: Query) => Promise<any>} */
  get: (path, query) => call("GET", apiURL(path, query)),
  /** @type {(path: string, body?: object, headers?: Record<string, string>) => Promise<any>} */
  post: (path, body = {}, headers) => call("POST", apiURL(path), body, headers),
  /** @type {(path: string, body?: object) => Promise<any>} */
  put: (path, body = {}) => call("PUT", apiURL(path), body),
  /** @type {(path: string, body: object) => Promise<any>} */
  patch: (path, body) => call("PATCH", apiURL(path), body),
  /** @type {(path: string, body?: object) => Promise<any>} */
  delete: (path, body) => call("DELETE", apiURL(path), body),
};
