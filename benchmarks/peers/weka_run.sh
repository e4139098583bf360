#!/bin/sh
# Runs the Iqbal and Aftab (2020) protocol in Weka (3.8 or later; Java 11 or later).
# usage: weka_run.sh WEKA_JAR DATASETS [OUT [CM1,KC3,...]]
# WEKA_JAR is a class path. Append the jars of Weka's RBFNetwork, attributeSelectionSearchMethods
# and PSOSearch packages if you have them. Without them RBF is skipped, and the GA and PSO
# subsets are read from tests/reference/multifilter-mlp/cfs_subsets.csv, if it has them.
set -eu
[ $# -ge 2 ] || { sed -n 3p "$0" >&2; exit 2; }
here=$(dirname "$0")
out=${3:-weka_out}
mkdir -p "$out"
exec java -XX:+UseSerialGC -Djava.awt.headless=true --add-opens java.base/java.lang=ALL-UNNAMED \
    -cp "$1" "$here/weka_peer.java" "$2" "$out" "${4:-CM1,JM1,KC1,KC3,MC1,MC2,MW1,PC1,PC2,PC3,PC4,PC5}" \
    "$here/../../tests/reference/multifilter-mlp/cfs_subsets.csv"
