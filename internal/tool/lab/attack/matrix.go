package attack

// tiny keeps a device that never rang from dividing by zero.
const tiny = 1e-9

// matrix is square.
type matrix [][]float64

func newMatrix(n int) matrix {
	m, cells := make(matrix, n), make([]float64, n*n)
	for i := range m {
		m[i] = cells[i*n : (i+1)*n]
	}
	return m
}

// fill sets each cell of a symmetric m, and returns m.
func (m matrix) fill(cell func(a, b int) float64) matrix {
	for a := range m {
		for b := range a + 1 {
			m[a][b] = cell(a, b)
			m[b][a] = m[a][b]
		}
	}
	return m
}

// inverse inverts m in place. It is positive definite, so needs no pivoting.
func (m matrix) inverse() matrix {
	for k, pivotRow := range m {
		pivot := pivotRow[k]
		pivotRow[k] = 1
		for j := range pivotRow {
			pivotRow[j] /= pivot
		}
		for i, row := range m {
			if i == k {
				continue
			}
			factor := row[k]
			row[k] = 0
			for j, x := range pivotRow {
				row[j] -= factor * x
			}
		}
	}
	return m
}

func dot(a, b []float64) (sum float64) {
	for i, x := range a {
		sum += x * b[i]
	}
	return sum
}
