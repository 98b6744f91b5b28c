// The shapes that the server sends. docs/protocol.md describes them.

/** @typedef {{actorId: string, displayName: string, admin: boolean, deviceId: string, receipts: boolean, passwordResets?: {by: string, byName: string, at: string}[]}} Me */
/** @typedef {{actorId: string, displayName: string, bot?: boolean, disabled?: boolean, deleted?: boolean}} Person */
/** @typedef {{actorId: string, displayName: string, role: "owner" | "member"}} Member */
/** @typedef {{ref: string, mediaType: string, width: number, height: number, durationMs?: number}} Attachment */
/** @typedef {Attachment & {kind: import("../photos/kinds.js").Kind, bytes: number, name?: string, poster?: boolean, converting?: boolean}} MediaInfo */
/** @typedef {MediaInfo & {removed: string[]}} Upload */
/** @typedef {{emoji: string, actors: string[]}} Reaction */

/**
 * @typedef {object} Room
 * @property {string} roomId
 * @property {string} name a direct room's is the peer's display name
 * @property {string} epoch
 * @property {number} lastSeq
 * @property {number} unread
 * @property {number} readSeq
 * @property {"owner" | "member"} role
 * @property {string} maxLevel
 * @property {number} retentionSeconds
 * @property {boolean} direct
 * @property {string} [peer]
 * @property {RoomEvent} [last]
 */

/**
 * @typedef {object} RoomEvent
 * @property {"message" | "edit" | "delete" | "react" | "member" | "room"} type
 * @property {string} roomId
 * @property {string} epoch
 * @property {number} seq
 * @property {string} messageId
 * @property {string} actorId
 * @property {string} time
 * @property {string} [text]
 * @property {Attachment[]} [attachments]
 * @property {string} [replyTo]
 * @property {boolean} [sensitive]
 * @property {boolean} [edited]
 * @property {boolean} [deleted]
 * @property {Reaction[]} [reactions]
 * @property {string} [clientMessageId]
 * @property {string} [target]
 * @property {string} [emoji]
 * @property {boolean} [on]
 * @property {string} [subject]
 * @property {"added" | "removed" | "left" | "promoted" | "demoted" | "renamed" | "retention"} [change]
 * @property {string} [name]
 * @property {number} [retentionSeconds]
 * @property {boolean} [forwarded]
 * @property {{hookId: string, name: string}} [hook]
 * @property {Imported} [imported]
 */

/**
 * @typedef {object} Imported
 * @property {string} source
 * @property {string} author
 * @property {string} time
 * @property {{emoji: string, count: number, authors?: string[]}[]} [reactions]
 */

export {};
