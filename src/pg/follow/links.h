/*
 * links.h
 *		The triggers that tie a filter table to the column that it follows.
 */
#ifndef BF_FOLLOW_LINKS_H
#define BF_FOLLOW_LINKS_H

#include "utils/reltrigger.h"
#include "utils/relcache.h"

typedef struct BfLink
{
	Oid filter;
	Oid source;
	NameData name;	 /* the start of its triggers' names */
	Oid row_trigger; /* set only by bf_link_find() */
} BfLink;

extern NameData bf_link_name(const char *trigger);
extern bool bf_link_find(Oid filter, Oid extension_schema, BfLink *link);
extern AttrNumber bf_link_column(Relation relation, const char *name);
extern AttrNumber bf_link_require_column(Relation relation, const char *name);
extern const Trigger *bf_link_row_trigger(Relation relation, const Trigger *truncate_trigger);
extern void bf_link_require_owner(Oid source, Oid filter);

extern BfLink bf_link_create(Oid filter, Relation source, const char *column, Oid extension_schema);
extern void bf_link_complete(const BfLink *link, bool counting, Oid extension_schema);
extern void bf_link_drop(const BfLink *link, Oid extension_schema);

#endif
