package media

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/internal/secret"
	"github.com/hagaki/hagaki/media/format"
	"github.com/hagaki/hagaki/media/shelf"
)

// resumable is an upload that outlives its requests and may move between nodes.
// Its parts are the objects of a row in the state receiving, which counts its
// whole length against the quota and expires like an unsent upload.
type resumable struct {
	// token is in the URL and nowhere else: the database has its digest.
	token, id, actorID string
	// ref holds the parts or, once finished, is the attachment.
	ref                              string
	length, received, parts, expires int64
	metadata                         string
	finished                         bool
	removed                          []string
}

func noUpload() error {
	return api.Errorf(api.CodeNotFound, "You have no such upload. It may have expired: start it again.").Because("upload_expired")
}

func wrongOffset() error {
	return api.Errorf(api.CodeConflict, "This upload is at another offset. Ask for it with HEAD, and go on from there.").Because("upload_offset")
}

func pastLength() error {
	return api.Errorf(api.CodeTooLarge, "These bytes go past the upload's Upload-Length.")
}

func (s *Service) startResumable(ctx context.Context, actorID string, length int64, metadata string) (*resumable, error) {
	asFile, _, err := parseMetadata(metadata)
	if err != nil {
		return nil, err
	}
	if err := s.formats.Admit(length, asFile); err != nil {
		return nil, err
	}
	arriving, err := s.limits.beginUpload(s.db.With(ctx), actorID)
	if err != nil {
		return nil, err
	}
	defer arriving.end()
	if err := arriving.growTo(length); err != nil {
		return nil, err
	}
	u := &resumable{actorID: actorID, ref: newRef(), length: length, expires: after(unsentLife)}
	u.token, u.id = secret.New()
	sealed, err := u.sealText(metadata)
	if err != nil {
		return nil, err
	}
	return u, s.db.Write(ctx, func(tx *db.Tx) error {
		if err := s.limits.charge(tx, actorID, length, true); err != nil {
			return err
		}
		if err := s.space.admitResumable(tx, length, s.partSize); err != nil {
			return err
		}
		tx.Queue(`INSERT INTO media_items (ref, actor_id, state, media_type, width, height, bytes, unfinished, due_at)
			VALUES ($1, $2, 'receiving', '', 0, 0, $3, FALSE, $4)`, u.ref, actorID, length, u.expires)
		tx.Queue(`INSERT INTO media_uploads (id, ref, length, metadata) VALUES ($1, $2, $3, $4)`, u.id, u.ref, length, sealed)
		return nil
	})
}

func (s *Service) findResumable(ctx context.Context, actorID, token string) (*resumable, error) {
	u := &resumable{token: token, id: secret.Digest(token), actorID: actorID}
	var sealed, removed string
	err := s.db.QueryRow(ctx, `SELECT u.ref, u.length, u.received, u.parts, u.metadata,
			u.removed IS NOT NULL, COALESCE(u.removed, ''), COALESCE(i.due_at, 0)
		FROM media_uploads u JOIN media_items i ON i.ref = u.ref
		WHERE u.id = $1 AND i.actor_id = $2 AND (i.state = 'claimed' OR i.state <> 'deleting' AND i.due_at > $3)`, u.id, actorID, after(0),
	).Scan(&u.ref, &u.length, &u.received, &u.parts, &sealed, &u.finished, &removed, &u.expires)
	if errors.Is(err, db.ErrNoRows) {
		return nil, noUpload()
	}
	if err != nil {
		return nil, err
	}
	u.removed = strings.Fields(removed)
	u.metadata, err = u.unsealText(sealed)
	return u, err
}

// terminate drops the parts or, after the finish, an attachment that was not sent.
func (s *Service) terminate(ctx context.Context, u *resumable) error {
	return s.db.Write(ctx, func(tx *db.Tx) error {
		_, err := condemn(tx, `ref = $1 AND state <> 'claimed'`, u.ref)
		tx.Queue(`DELETE FROM media_uploads WHERE id = $1 AND ref = $2`, u.id, u.ref)
		return err
	})
}

// identify returns the format of an upload that begins with head, if that takes its length.
func (s *Service) identify(u *resumable, head []byte) (format.Format, error) {
	asFile, _, err := parseMetadata(u.metadata)
	if err != nil {
		return nil, err
	}
	kind, err := s.formats.Identify(head, asFile)
	if err != nil {
		return nil, err
	}
	return kind, kind.Admit(u.length)
}

// extend adds body at u.received, part by part. What arrived before the body
// broke off is kept.
func (s *Service) extend(ctx context.Context, u *resumable, from io.Reader) error {
	arriving, err := s.limits.begin(u.actorID)
	if err != nil {
		return err
	}
	defer arriving.end()
	body := bufio.NewReaderSize(from, format.HeadSize)
	if u.received == 0 && u.length > 0 {
		head, err := body.Peek(int(min(u.length, format.HeadSize)))
		if err == nil {
			if _, err = s.identify(u, head); err != nil {
				s.countUpload(err)
				s.abandon(ctx, u.ref)
				return err
			}
		}
	}
	var turn int64
	for {
		switch _, err := body.Peek(1); {
		case err == io.EOF: //nolint:errorlint // Only a bare EOF is the end.
			return nil
		case err != nil:
			return err
		case u.received == u.length:
			return pastLength()
		case turn == 0:
			if turn, err = s.takeTurn(ctx, u); err != nil {
				return err
			}
		}
		if err := s.addPart(u, turn, body); err != nil {
			return err
		}
	}
}

// takeTurn shuts out an earlier request, which may not know yet that its client has gone.
func (s *Service) takeTurn(ctx context.Context, u *resumable) (turn int64, err error) {
	err = s.db.Write(ctx, func(tx *db.Tx) error {
		return tx.QueryRow(`UPDATE media_uploads SET turn = turn + 1 WHERE id = $1 AND received = $2 RETURNING turn`, u.id, u.received).Scan(&turn)
	})
	if errors.Is(err, db.ErrNoRows) {
		return 0, wrongOffset()
	}
	return turn, err
}

// finish cleans and stores an upload that has all its bytes, once.
func (s *Service) finish(actorID, token string) (api.Upload, error) {
	return share(s, "finish "+actorID+" "+token, func(ctx context.Context) (api.Upload, error) {
		u, err := s.findResumable(ctx, actorID, token)
		if err != nil {
			return api.Upload{}, err
		}
		if u.received < u.length {
			return api.Upload{}, api.Errorf(api.CodeConflict, "Only %d of this upload's %d bytes have arrived.", u.received, u.length).Because("upload_incomplete")
		}
		if !u.finished {
			upload, failure := s.assemble(ctx, u)
			if failure == nil {
				return upload, nil
			}
			// Another node may have finished it meanwhile, and taken the parts away.
			if u, err = s.findResumable(ctx, actorID, token); err != nil {
				return api.Upload{}, err
			}
			if !u.finished {
				return api.Upload{}, s.failedToFinish(ctx, u, failure)
			}
		}
		a, err := s.load(ctx, live, u.ref)
		return s.uploadOf(a, u.removed), err
	})
}

// failedToFinish keeps the parts only if finishing could work later.
func (s *Service) failedToFinish(ctx context.Context, u *resumable, failure error) error {
	s.countUpload(failure)
	switch {
	case errors.Is(failure, shelf.ErrNotFound):
		s.log.Warn("the shelf has lost part of an unfinished upload", "error", failure)
		failure = noUpload()
	case !errors.Is(failure, &api.Error{Code: api.CodeUnsupportedMedia}) && !errors.Is(failure, &api.Error{Code: api.CodeTooLarge}):
		return failure
	}
	s.abandon(ctx, u.ref)
	return failure
}

// assemble reads the parts where they are, so the uncleaned file is never whole or plain on a disk.
func (s *Service) assemble(ctx context.Context, u *resumable) (upload api.Upload, err error) {
	arriving, err := s.limits.begin(u.actorID)
	if err != nil {
		return upload, err
	}
	defer arriving.end()
	_, name, err := parseMetadata(u.metadata)
	if err != nil {
		return upload, err
	}
	d := draft{actorID: u.actorID, name: name, paid: u.length, also: func(tx *db.Tx, ref string, removed []string) error {
		count, err := condemn(tx, `ref = $1`, u.ref)
		if err == nil && count == 0 {
			return noUpload()
		}
		tx.Queue(`UPDATE media_uploads SET ref = $2, removed = $3 WHERE id = $1`, u.id, ref, strings.Join(removed, " "))
		return err
	}}
	err = s.readParts(ctx, u, func(content *io.SectionReader) error {
		head, err := io.ReadAll(io.NewSectionReader(content, 0, format.HeadSize))
		if err != nil {
			return err
		}
		kind, err := s.identify(u, head)
		if err != nil {
			return err
		}
		upload, err = s.clean(ctx, kind, content, d, arriving)
		return err
	})
	if err == nil {
		s.countUpload(nil)
	}
	return upload, err
}
