/*
 * wire.h
 *		The form in which a scheme's filters are imported and exported.
 */
#ifndef BF_WIRE_H
#define BF_WIRE_H

#include "core/filter/scheme.h"

extern const BfWireFormat *bf_wire_format(const BfScheme *scheme);

#endif
