#!/bin/sh
# Writes this folder's JPEGs with libjpeg-turbo's cjpeg (Debian: libjpeg-turbo-progs).
# Files named LAYOUT_CODING.jpg hold the same coefficients for each LAYOUT.
set -eu
cd "$(dirname "$0")"

# Gradients, a hard edge and a patch of noise, at a size that ends inside a block both ways.
picture() {
	awk 'BEGIN {
		print "P3 67 41 255"
		for (y = 0; y < 41; y++) for (x = 0; x < 67; x++) {
			seed = (seed * 75 + 74) % 65537
			if (x > 44 && y > 20) print seed % 256, seed % 251, seed % 241
			else if (x < 21 && y < 11) print 255, 255, 255
			else print 3 * x, 6 * y, 200 - 2 * x - y
		}
	}'
}

layout() {
	name=$1
	shift
	picture | cjpeg -quality 92 "$@" >"${name}_baseline.jpg"
	picture | cjpeg -quality 92 "$@" -optimize -restart 2B >"${name}_restart.jpg"
	picture | cjpeg -quality 92 "$@" -progressive >"${name}_progressive.jpg"
	picture | cjpeg -quality 92 "$@" -progressive -restart 3B >"${name}_progressive-restart.jpg"
}

layout 444 -sample 1x1
layout 440 -sample 1x2
layout 422 -sample 2x1
layout 420 -sample 2x2
layout 411 -sample 4x1
layout 410 -sample 4x2
layout tall422 -sample 2x2,1x2,1x2
layout gray -grayscale
layout gray22 -grayscale -sample 2x2

scans=$(mktemp)
trap 'rm "$scans"' EXIT
echo '0; 1; 2;' >"$scans"
picture | cjpeg -quality 92 -sample 2x2 -scans "$scans" >420_separate.jpg
echo '0: 0 0 0 2; 1 2: 0 0 0 0; 0: 0 0 2 1; 0: 0 0 1 0; 0: 1 2 0 1; 0: 3 63 0 1; 0: 1 30 1 0; 0: 31 63 1 0; 1: 1 63 0 0; 2: 1 63 0 0;' >"$scans"
picture | cjpeg -quality 92 -sample 2x2 -scans "$scans" >420_bands.jpg
picture | cjpeg -quality 100 >finest_baseline.jpg
picture | cjpeg -quality 3 2>/dev/null >wide-quantizers_baseline.jpg

picture | cjpeg -rgb >unusual-rgb.jpg
picture | cjpeg -arithmetic >unusual-arithmetic.jpg
picture | cjpeg -sample 3x1 >unusual-thirds.jpg
picture | cjpeg -sample 2x2,2x1,1x1 >unusual-unequal.jpg
