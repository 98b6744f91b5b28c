package testenv

// NtfyServer is an ntfy of one test's own.
type NtfyServer struct {
	*Process
	URL string // http://host:port
}

// StartNtfy starts an ntfy, with any further flags of `ntfy serve`.
func StartNtfy(t T, flags ...string) *NtfyServer {
	t.Helper()
	program, addr := Program(t, "ntfy"), FreeAddress(t)
	url := "http://" + addr
	process := StartProcess(t, Spec{
		Path:  program,
		Args:  append([]string{"serve", "--listen-http", addr, "--base-url", url}, flags...),
		Ready: Answers(url + "/v1/health"),
	})
	return &NtfyServer{process, url}
}
