/*
 * validate.c
 *		Check the definition of an operator class, for amvalidate().
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/amvalidate.h"
#include "access/htup_details.h"
#include "catalog/pg_amop.h"
#include "catalog/pg_amproc.h"
#include "catalog/pg_opclass.h"
#include "catalog/pg_type.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"
#include "utils/syscache.h"

#include "pg/index/classes/columns.h"
#include "pg/index/method.h"

static bool
complain(const FormData_pg_opclass *opclass, const char *fault)
{
	ereport(INFO, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
			errmsg("operator class \"%s\" of access method bloomfilter %s",
				   NameStr(opclass->opcname), fault));
	return false;
}

static bool
check_functions(const FormData_pg_opclass *opclass)
{
	CatCList *members = SearchSysCacheList1(AMPROCNUM, ObjectIdGetDatum(opclass->opcfamily));
	bool valid = true;

	for (int i = 0; i < members->n_members; i++)
	{
		Form_pg_amproc member = (Form_pg_amproc) GETSTRUCT(&members->members[i]->tuple);

		if (member->amprocnum == BF_OPTIONS_PROC ?
				!check_amoptsproc_signature(member->amproc) :
				!check_amproc_signature(member->amproc, JSONPATHOID, true, 2, 2, TEXTARRAYOID,
										TEXTARRAYOID))
			valid = complain(opclass, psprintf("has function %s, which it cannot use",
											   format_procedure(member->amproc)));
	}
	ReleaseSysCacheList(members);
	return valid;
}

static bool
check_operators(const FormData_pg_opclass *opclass, const BfColumnClass *class)
{
	CatCList *members = SearchSysCacheList1(AMOPSTRATEGY, ObjectIdGetDatum(opclass->opcfamily));
	bool valid = members->n_members > 0 || complain(opclass, "has no operator");

	for (int i = 0; i < members->n_members; i++)
	{
		Form_pg_amop member = (Form_pg_amop) GETSTRUCT(&members->members[i]->tuple);

		if (member->amoppurpose != AMOP_SEARCH || !bf_class_serves(class, member->amopstrategy) ||
			!check_amop_signature(member->amopopr, BOOLOID, member->amoplefttype,
								  member->amoprighttype))
			valid =
				complain(opclass, psprintf("has operator %s as strategy %d, which it cannot serve",
										   format_operator(member->amopopr), member->amopstrategy));
	}
	ReleaseSysCacheList(members);
	return valid;
}

/*
 * Check an operator class's type, operators and support functions (amvalidate).  Reports
 * each fault at level INFO, and returns false if there are any.
 */
bool
bf_index_validate(Oid opclass)
{
	HeapTuple tuple = SearchSysCache1(CLAOID, ObjectIdGetDatum(opclass));
	Form_pg_opclass form;
	const BfColumnClass *class;
	bool valid;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for operator class %u", opclass);
	form = (Form_pg_opclass) GETSTRUCT(tuple);
	class = bf_column_class(form->opcintype,
							OidIsValid(get_opfamily_proc(form->opcfamily, form->opcintype,
														 form->opcintype, BF_OPTIONS_PROC)));
	valid = check_functions(form);
	valid &= class != NULL ? check_operators(form, class) :
							 complain(form, "is for a type that cannot be indexed");
	ReleaseSysCache(tuple);
	return valid;
}
