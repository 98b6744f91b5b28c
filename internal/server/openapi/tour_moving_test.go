package openapi_test

func (x tour) moving() {
	x.get(x.ana, "/admin/backup")
}
