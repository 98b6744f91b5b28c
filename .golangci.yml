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
    # The rows of docs/architecture.md: a package imports only from rows below
    # its own. Tests may wire together what they need.
    depguard:
      rules:
        api:
          list-mode: strict
          files: ["${config-path}/api/**", "!$test"]
          allow: [$gostd]
        picture:
          list-mode: lax
          files: ["${config-path}/media/picture/**", "!$test"]
          deny:
            - pkg: github.com/hagaki/hagaki/
              desc: it is not in a row below this package
            - pkg: net/http
              desc: pictures are bytes in, bytes out
            - pkg: database/sql
              desc: pictures are bytes in, bytes out
          allow:
            - github.com/hagaki/hagaki/api
            - github.com/hagaki/hagaki/media/picture
        foundation:
          list-mode: lax
          files:
            [
              "${config-path}/internal/db/**",
              "${config-path}/internal/httpx/**",
              "${config-path}/media/shelf/**",
              "${config-path}/notify/webpush/**",
              "${config-path}/notify/disclosure/**",
              "!**/*test/*.go",
              "!$test",
            ]
          deny:
            - pkg: github.com/hagaki/hagaki/
              desc: it is not in a row below this package
          allow:
            - github.com/hagaki/hagaki/api
            - github.com/hagaki/hagaki/internal/version
        auth:
          list-mode: lax
          files: ["${config-path}/auth/**", "!$test"]
          deny:
            - pkg: github.com/hagaki/hagaki/
              desc: it is not in a row below this package
          allow:
            - github.com/hagaki/hagaki/api
            - github.com/hagaki/hagaki/internal/secret
            - github.com/hagaki/hagaki/internal/db
            - github.com/hagaki/hagaki/internal/httpx
            - github.com/hagaki/hagaki/internal/version
        media:
          list-mode: lax
          files: ["${config-path}/media/**", "!$test"]
          deny:
            - pkg: github.com/hagaki/hagaki/
              desc: it is not in a row below this package
          allow:
            - github.com/hagaki/hagaki/api
            - github.com/hagaki/hagaki/internal/db
            - github.com/hagaki/hagaki/internal/httpx
            - github.com/hagaki/hagaki/internal/version
            - github.com/hagaki/hagaki/auth
            - github.com/hagaki/hagaki/media/picture
            - github.com/hagaki/hagaki/media/shelf
        notify:
          list-mode: lax
          files: ["${config-path}/notify/**", "!$test"]
          deny:
            - pkg: github.com/hagaki/hagaki/
              desc: it is not in a row below this package
          allow:
            - github.com/hagaki/hagaki/api
            - github.com/hagaki/hagaki/internal/db
            - github.com/hagaki/hagaki/internal/httpx
            - github.com/hagaki/hagaki/internal/version
            - github.com/hagaki/hagaki/auth
            - github.com/hagaki/hagaki/notify/disclosure
            - github.com/hagaki/hagaki/notify/webpush
        chat:
          list-mode: lax
          files: ["${config-path}/chat/**", "${config-path}/chat/search/**", "!$test"]
          deny:
            - pkg: github.com/hagaki/hagaki/
              desc: it is not in a row below this package
          allow:
            - github.com/hagaki/hagaki/api
            - github.com/hagaki/hagaki/internal/db
            - github.com/hagaki/hagaki/internal/httpx
            - github.com/hagaki/hagaki/internal/version
            - github.com/hagaki/hagaki/auth
            - github.com/hagaki/hagaki/media
            - github.com/hagaki/hagaki/notify
            - github.com/hagaki/hagaki/chat/search
        edge:
          list-mode: lax
          files: ["${config-path}/web/**", "${config-path}/client/**", "!$test"]
          deny:
            - pkg: github.com/hagaki/hagaki/
              desc: it is not in a row below this package
          allow:
            - github.com/hagaki/hagaki/api
            - github.com/hagaki/hagaki/internal/httpx
            - github.com/hagaki/hagaki/internal/version
        server:
          files: ["${config-path}/internal/server/**", "!$test"]
          deny:
            - pkg: github.com/hagaki/hagaki/client
            - pkg: github.com/hagaki/hagaki/internal/tool/cli
            - pkg: github.com/hagaki/hagaki/internal/tool/demo
            - pkg: github.com/hagaki/hagaki/internal/tool/lab
        lab:
          files: ["${config-path}/internal/tool/lab/**", "!$test"]
          deny:
            - pkg: github.com/hagaki/hagaki/internal/tool/demo
        demo:
          files: ["${config-path}/internal/tool/demo/**", "!$test"]
          deny:
            - pkg: github.com/hagaki/hagaki/internal/tool/lab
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
