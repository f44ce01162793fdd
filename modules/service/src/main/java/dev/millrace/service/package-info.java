/** What front ends call: every operation once, routed to the node that can do it. All on the node's loop. */
@NullMarked
package dev.millrace.service;

import org.jspecify.annotations.NullMarked;
