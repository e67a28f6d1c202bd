EXTENSION = bloomfilter
MODULE_big = bloomfilter

ROOT := $(dir $(firstword $(MAKEFILE_LIST)))
files = $(sort $(patsubst $(ROOT)%,%,$(wildcard $(addprefix $(ROOT),$(1)))))

OBJS = $(patsubst %.c,%.o,$(call files,src/*/*.c src/*/*/*.c src/*/*/*/*.c))
DATA = $(call files,sql/bloomfilter--*.sql)

# The tests are in sql/regress.  setup makes the helpers that the rest share, and collations needs
# a server with ICU.
TESTS = $(basename $(notdir $(call files,sql/regress/*.sql)))
ORDERED_TESTS = setup $(filter-out setup $(if $(filter no,$(with_icu)),collations),$(TESTS))
REGRESS = $(addprefix regress/,$(ORDERED_TESTS))
REGRESS_PREP = results/regress
REGRESS_OPTS = --encoding=UTF8 --no-locale
ISOLATION = $(basename $(notdir $(call files,test/specs/*.spec)))
ISOLATION_OPTS = --inputdir=$(srcdir)/test --load-extension=bloomfilter

# Sizing is part of the stored format, and fused multiply-add would round it differently.
PG_CFLAGS = -ffp-contract=off -fvisibility=hidden

# The tree walkers of PostgreSQL 15 do not compile as C23, which newer compilers default to.
PG_CFLAGS += -std=gnu11

PG_CPPFLAGS = -I$(srcdir)/src
SHLIB_LINK = -lm

# JIT gains nothing by inlining these functions, and the bitcode would need clang.
override with_llvm = no

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

$(OBJS): $(call files,src/*/*/*.h src/*/*/*/*.h)

# pg_regress does not make the folder that a test's name implies.
results/regress:
	mkdir -p $@

RELEASE = $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" $(srcdir)/bloomfilter.control)
SOURCE = Makefile README.md bloomfilter.control bench docs expected scripts sql src test

.PHONY: dist deb

dist:
	tar -czf bloomfilter-$(RELEASE).tar.gz -C $(srcdir) --owner=0 --group=0 --sort=name \
		--exclude='*.o' --transform='s,^,bloomfilter-$(RELEASE)/,' \
		$(SOURCE) $(call files,.ci .clang-*)

deb: all
	$(srcdir)/scripts/make-deb $(RELEASE) $(MAJORVERSION) \
		$(MAKE) -f $(firstword $(MAKEFILE_LIST)) install
