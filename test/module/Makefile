# A stand-in for other extensions, which the TAP tests load.
MODULES = bf_neighbor
override with_llvm = no

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)
