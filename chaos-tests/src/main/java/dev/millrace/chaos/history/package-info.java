/**
 * What clients sent and were shown, and the rules that it must keep, for the simulator and for real processes alike.
 * It has no thread, lock or clock of its own. Start at {@link dev.millrace.chaos.history.History}, and for
 * groups at {@link dev.millrace.chaos.history.GroupHistory}.
 */
@NullMarked
package dev.millrace.chaos.history;

import org.jspecify.annotations.NullMarked;
