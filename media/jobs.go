package media

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/hagaki/hagaki/api"
	"github.com/hagaki/hagaki/internal/bell"
	"github.com/hagaki/hagaki/internal/db"
	"github.com/hagaki/hagaki/media/format"
)

// A job is a row that goes in the transaction which stores its result. So it
// survives a kill, and if two nodes do it, one result is kept.

const (
	jobTopic = "media.job"
	// jobLease is renewed while a node works. If it dies, another takes over when the lease ends.
	jobLease = time.Minute
	// killsAllowed is the attempt at which a conversion that is killed is given up.
	killsAllowed = 3
	// jobPoll finds retries and ended leases.
	jobPoll = 5 * time.Second
	// displayDelay lets the rest of an album be uploaded first. Whoever asks for
	// a display sooner has it made then.
	displayDelay = 5 * time.Second
)

// errJobGone means that its attachment was deleted, or that someone else did it.
var errJobGone = errors.New("the job is no longer wanted")

func queueJob(tx *db.Tx, ref string, task format.Task) {
	var wait time.Duration
	if task == format.MakeDisplay {
		wait = displayDelay
	}
	tx.Queue(`INSERT INTO media_jobs (ref, task, due_at) VALUES ($1, $2, $3)`, ref, string(task), after(wait))
	tx.Signal(jobTopic, "")
}

type job struct {
	ref      string
	task     format.Task
	attempts int64
}

// backoff grows from 20 seconds to nearly 6 hours.
func (j job) backoff() time.Duration { return 10 * time.Second << min(j.attempts, 11) }

// lease is no shorter than the backoff, since the job may be what kills its node.
func (j job) lease() time.Duration { return max(jobLease, j.backoff()) }

// keepWorking does one job at a time until ctx ends, the earlier of tasks first.
func (s *Service) keepWorking(ctx context.Context, tasks ...format.Task) {
	wake := bell.New()
	defer s.db.Subscribe(jobTopic, wake.Hear)()
	for ctx.Err() == nil {
		began := time.Now()
		switch j, err := s.workOnce(ctx, tasks...); {
		case err != nil && ctx.Err() == nil:
			s.log.Warn("work on an attachment failed, and will be tried again", "task", j.task, "ref", j.ref, "error", err)
			bell.Sleep(ctx, s.sweepEvery)
		case j.ref == "":
			wake.Wait(ctx, jobPoll)
		case j.task == format.Reclean: // A whole library waits, and people come first.
			wake.Wait(ctx, time.Since(began))
		}
	}
}

// workOnce returns the job that it took, which has no ref if none was due.
func (s *Service) workOnce(ctx context.Context, tasks ...format.Task) (job, error) {
	j, err := s.leaseJob(ctx, tasks)
	if err != nil || j.ref == "" {
		return j, err
	}
	working, stop := context.WithCancelCause(ctx)
	var leasing sync.WaitGroup
	leasing.Go(func() { stop(s.keepLease(working, j)) })
	if j.task == format.Convert {
		_, err = s.doJob(working, j.ref)
	} else {
		_, err = s.doJobNow(j.ref)
	}
	stop(nil)
	leasing.Wait()
	if err == nil || errors.Is(context.Cause(working), errJobGone) {
		return j, nil
	}
	if errors.Is(err, format.ErrKilled) && j.attempts >= killsAllowed {
		s.log.Warn("an attachment stays as it is", "task", j.task, "ref", j.ref, "cause", err)
		return j, s.endJob(ctx, j.ref)
	}
	wait := j.backoff()
	if ctx.Err() != nil { // A shutdown is no failure, and other nodes need not wait out the lease.
		j.attempts, wait = j.attempts-1, 0
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_, failed := s.db.Exec(ctx, `UPDATE media_jobs SET attempts = $2, due_at = $3 WHERE ref = $1`, j.ref, j.attempts, after(wait))
	return j, errors.Join(err, failed)
}

func (s *Service) leaseJob(ctx context.Context, tasks []format.Task) (job, error) {
	const due = `SELECT ref FROM media_jobs WHERE task = $1 AND due_at <= $2 ORDER BY due_at LIMIT 1`
	for _, task := range tasks {
		j := job{task: task}
		err := s.db.QueryRow(ctx, due, string(task), after(0)).Scan(new(string)) // An idle server only reads.
		if err == nil {
			err = s.db.Write(ctx, func(tx *db.Tx) error {
				err := tx.QueryRow(`UPDATE media_jobs SET attempts = attempts + 1 WHERE ref = (`+due+tx.SkipLocked()+`) RETURNING ref, attempts`,
					string(task), after(0)).Scan(&j.ref, &j.attempts)
				tx.Queue(`UPDATE media_jobs SET due_at = $2 WHERE ref = $1`, j.ref, after(j.lease()))
				return err
			})
		}
		if !errors.Is(err, db.ErrNoRows) {
			return j, err
		}
	}
	return job{}, nil
}

// keepLease returns errJobGone as soon as the attachment is deleted, and nil once ctx ends.
func (s *Service) keepLease(ctx context.Context, j job) error {
	deleted := bell.New()
	defer s.db.Subscribe(sweepTopic, deleted.Hear)()
	for renewed := time.Now(); ; {
		if _, err := s.load(ctx, live, j.ref); errors.Is(err, noAttachment()) {
			return errJobGone
		}
		if !deleted.Wait(ctx, jobLease/4) {
			return nil
		}
		if time.Since(renewed) >= jobLease/4 {
			renewed = time.Now()
			_, _ = s.db.Exec(ctx, `UPDATE media_jobs SET due_at = $2 WHERE ref = $1`, j.ref, after(j.lease())) // At worst the work is done twice.
		}
	}
}

// unstored is a picture that was made, but that the shelf or the disk did not take.
type unstored struct {
	size, mediaType string
	data            []byte
}

// doJobNow does a picture's job, or waits for whoever on this node is at it.
func (s *Service) doJobNow(ref string) (*unstored, error) {
	return share(s, "job "+ref, func(ctx context.Context) (*unstored, error) { return s.doJob(ctx, ref) })
}

// doJob does an attachment's job, if it still has one. After an error the job stays.
func (s *Service) doJob(ctx context.Context, ref string) (made *unstored, err error) {
	a, err := s.load(ctx, live, ref)
	if errors.Is(err, noAttachment()) {
		return nil, s.endJob(ctx, ref)
	}
	if err != nil || a.pending == "" {
		return nil, err
	}
	result := "done"
	defer func() {
		if err != nil {
			result = "failed"
		}
		s.jobs.WithLabelValues(string(a.pending), result).Inc()
	}()
	original := a.objects[format.Original]
	if a.pending == format.Convert {
		room, err := s.space.spool.promise(format.ScratchToConvert(a.Attachment, original.bytes), 0)
		if err != nil {
			return nil, err
		}
		defer room.end()
	}
	kept := false
	open := func(offset int64) (io.ReadCloser, error) { return s.shelf.Get(ctx, original.key, offset) }
	err = readShelf(original.bytes, open, func(content *io.SectionReader) error {
		return s.formats.Of(a.MediaType).Rework(ctx, a.pending, content, func(form format.Form) (err error) {
			kept = true
			made, err = s.keepResult(ctx, a, form)
			return err
		})
	})
	refusal, refused := errors.AsType[*api.Error](err)
	switch {
	case kept:
		return made, err
	// A picture's display was within the limits at its upload, and nothing else can stand in for it.
	case refused && !refusal.Retryable && a.pending != format.MakeDisplay:
		result = "dropped"
		s.log.Warn("an attachment stays as it is", "task", a.pending, "ref", ref, "cause", refusal.Message)
	case err != nil:
		return nil, err
	}
	return nil, s.endJob(ctx, ref)
}

func (s *Service) keepResult(ctx context.Context, a *attachment, form format.Form) (*unstored, error) {
	err := s.replace(ctx, a.Ref, "", []format.Form{form}, func(tx *db.Tx) error {
		if found, err := tx.Exec(`DELETE FROM media_jobs WHERE ref = $1`, a.Ref); found == 0 {
			return cmp.Or(err, errJobGone)
		}
		if form.Size == format.Original {
			tx.Queue(`UPDATE media_items SET media_type = $2 WHERE ref = $1`, a.Ref, form.MediaType)
		}
		return nil
	})
	if err == nil || errors.Is(err, errJobGone) || errors.Is(err, noAttachment()) {
		return nil, nil
	}
	if a.pending == format.Convert {
		return nil, err
	}
	content, failed := form.Open(ctx)
	if failed != nil {
		return nil, err
	}
	defer content.Close()
	data, failed := io.ReadAll(content)
	if failed != nil {
		return nil, err
	}
	return &unstored{form.Size, form.MediaType, data}, err
}

func (s *Service) endJob(ctx context.Context, ref string) error {
	_, err := s.db.Exec(ctx, `DELETE FROM media_jobs WHERE ref = $1`, ref)
	return err
}
