# Draws the ratios of the benchmark's CSV as SVG. Usage: gnuplot -c chart.gnuplot FILE
set datafile separator ","
stats ARG1 skip 1 using 4 nooutput
set terminal svg size 720, 70 + 16 * STATS_records font "sans-serif,11" noenhanced background "white"
unset key
set border 1
set logscale x 2
set xrange [STATS_min / 1.2 < 0.7 ? STATS_min / 1.2 : 0.7 : STATS_max > 1 ? STATS_max * 2 : 2]
set yrange [STATS_records - 0.4 : -0.6]
set xtics nomirror
set ytics scale 0
set grid xtics
set xlabel "The peer's time over Impel's: above 1, Impel is faster"
plot ARG1 skip 1 using 4:0:(1):4:($0 - 0.35):($0 + 0.35):($4 < 1 ? 0xc8553d : 0x2a7ab0):ytic(1) \
        with boxxyerror fillstyle solid noborder linecolor rgb variable, \
    "" skip 1 using ($4 < 1 ? 1 : $4):0:(sprintf("%.2f", $4)) with labels left offset 0.4, 0
