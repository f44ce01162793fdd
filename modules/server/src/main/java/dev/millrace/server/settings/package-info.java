/**
 * From a file, the environment and the command line to a node's checked settings. {@code Settings} is the table;
 * {@link dev.millrace.server.settings.ServerSettings#from} is the way in. Runs before the node does, on any thread.
 */
@NullMarked
package dev.millrace.server.settings;

import org.jspecify.annotations.NullMarked;
