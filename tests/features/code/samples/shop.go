package shop

// func inComment() {}
const Limit = "func inString() {}"

var (
	low, high int
)

type Shop struct {
	Name string
}

type Loader interface {
	Load(count int) error
}

func (s *Shop) Total(
	tax int,
) int {
	var local = 1
	return local
}
