version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - misspell
    - nolintlint
    - rowserrcheck
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      exclude-functions: ["(*github.com/coder/websocket.Conn).CloseNow"]
    nolintlint:
      require-explanation: true
      require-specific: true
    # The rows of docs/architecture.md. A name is a prefix, unless it ends in $.
    # Tests may wire together what they need.
    depguard:
      rules:
        api:
          list-mode: strict
          files: ["${config-path}/api/**", "!$test"]
          allow: [$gostd]
        foundations:
          list-mode: lax
          files:
            - ${config-path}/internal/{bell,db,disk,httpx,memory,secret,terminal,version}/**
            - ${config-path}/media/shelf/**
            - ${config-path}/notify/{disclosure,webpush}/**
            - ${config-path}/hooks/slack/**
            - "!$test"
          deny:
            - &ours { pkg: github.com/hagaki/hagaki/, desc: it is not in a row below this package }
          allow:
            - github.com/hagaki/hagaki/api
            - github.com/hagaki/hagaki/internal/bell
            - github.com/hagaki/hagaki/internal/disk
            - github.com/hagaki/hagaki/internal/memory
        formats:
          list-mode: lax
          files:
            - ${config-path}/media/{clip,ffmpeg,format,picture}/**
            - "!$test"
          deny:
            - *ours
            - { pkg: net/http, desc: "formats are bytes in, bytes out" }
            - { pkg: database/sql, desc: "formats are bytes in, bytes out" }
          allow:
            - github.com/hagaki/hagaki/api
            - github.com/hagaki/hagaki/media/clip
            - github.com/hagaki/hagaki/media/ffmpeg
            - github.com/hagaki/hagaki/media/picture
        people and logs:
          list-mode: lax
          files:
            - ${config-path}/auth/**
            - ${config-path}/chat/roomlog/**
            - ${config-path}/internal/certs/**
            - "!$test"
          deny: [*ours]
          allow:
            - github.com/hagaki/hagaki/api
            - github.com/hagaki/hagaki/internal/bell
            - github.com/hagaki/hagaki/internal/db
            - github.com/hagaki/hagaki/internal/disk
            - github.com/hagaki/hagaki/internal/httpx
            - github.com/hagaki/hagaki/internal/memory
            - github.com/hagaki/hagaki/internal/secret
            - github.com/hagaki/hagaki/internal/terminal
        store and search:
          list-mode: lax
          files:
            - ${config-path}/media/*.go
            - ${config-path}/chat/search/**
            - ${config-path}/internal/lastbackup/**
            - "!$test"
          deny: [*ours]
          allow:
            - github.com/hagaki/hagaki/api
            - github.com/hagaki/hagaki/internal/bell
            - github.com/hagaki/hagaki/internal/db
            - github.com/hagaki/hagaki/internal/disk
            - github.com/hagaki/hagaki/internal/httpx
            - github.com/hagaki/hagaki/internal/memory
            - github.com/hagaki/hagaki/internal/secret
            - github.com/hagaki/hagaki/internal/terminal
            - github.com/hagaki/hagaki/auth
            - github.com/hagaki/hagaki/chat/roomlog
            - github.com/hagaki/hagaki/media/ffmpeg
            - github.com/hagaki/hagaki/media/format
            - github.com/hagaki/hagaki/media/shelf
        notifier:
          list-mode: lax
          files:
            - ${config-path}/notify/*.go
            - "!$test"
          deny: [*ours]
          allow:
            - github.com/hagaki/hagaki/api
            - github.com/hagaki/hagaki/internal/bell
            - github.com/hagaki/hagaki/internal/db
            - github.com/hagaki/hagaki/internal/disk
            - github.com/hagaki/hagaki/internal/httpx
            - github.com/hagaki/hagaki/internal/memory
            - github.com/hagaki/hagaki/internal/secret
            - github.com/hagaki/hagaki/internal/terminal
            - github.com/hagaki/hagaki/auth
            - github.com/hagaki/hagaki/chat/roomlog
            - github.com/hagaki/hagaki/media$
            - github.com/hagaki/hagaki/notify/
        writes:
          list-mode: lax
          files:
            - ${config-path}/chat/*.go
            - "!$test"
          deny: [*ours]
          allow:
            - github.com/hagaki/hagaki/api
            - github.com/hagaki/hagaki/internal/bell
            - github.com/hagaki/hagaki/internal/db
            - github.com/hagaki/hagaki/internal/disk
            - github.com/hagaki/hagaki/internal/httpx
            - github.com/hagaki/hagaki/internal/memory
            - github.com/hagaki/hagaki/internal/secret
            - github.com/hagaki/hagaki/internal/terminal
            - github.com/hagaki/hagaki/auth
            - github.com/hagaki/hagaki/chat/roomlog
            - github.com/hagaki/hagaki/chat/search
            - github.com/hagaki/hagaki/media$
            - github.com/hagaki/hagaki/notify$
        features:
          list-mode: lax
          files:
            - ${config-path}/chat/live/**
            - ${config-path}/hooks/*.go
            - ${config-path}/internal/door/**
            - ${config-path}/internal/moving/**
            - "!$test"
          deny: [*ours]
          allow:
            - github.com/hagaki/hagaki/api
            - github.com/hagaki/hagaki/internal/bell
            - github.com/hagaki/hagaki/internal/db
            - github.com/hagaki/hagaki/internal/disk
            - github.com/hagaki/hagaki/internal/httpx
            - github.com/hagaki/hagaki/internal/memory
            - github.com/hagaki/hagaki/internal/secret
            - github.com/hagaki/hagaki/internal/terminal
            - github.com/hagaki/hagaki/auth
            - github.com/hagaki/hagaki/chat/roomlog
            - github.com/hagaki/hagaki/chat$
            - github.com/hagaki/hagaki/hooks/slack
            - github.com/hagaki/hagaki/internal/moving
            - github.com/hagaki/hagaki/media$
            - github.com/hagaki/hagaki/media/format
            - github.com/hagaki/hagaki/notify/webpush
        edges:
          list-mode: lax
          files:
            - ${config-path}/client/**
            - ${config-path}/web/**
            - "!$test"
          deny: [*ours]
          allow:
            - github.com/hagaki/hagaki/api
            - github.com/hagaki/hagaki/internal/version
        wiring:
          files: ["${config-path}/internal/server/**", "!$test"]
          deny:
            [{ pkg: github.com/hagaki/hagaki/client }, { pkg: github.com/hagaki/hagaki/internal/tool }]
        product:
          files: ["!**/internal/test/**", "!**/bench/**", "!$test"]
          deny: [{ pkg: github.com/hagaki/hagaki/internal/test }]
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/hagaki/hagaki]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
