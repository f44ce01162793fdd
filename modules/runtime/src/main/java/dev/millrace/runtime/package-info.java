/**
 * All that protocol code may know of the world: time, a loop, workers, files and peers. {@code real} implements it on
 * Netty and the file system, {@code sim} on one seeded thread. Everything here is used on the node's loop unless it
 * says otherwise.
 */
@NullMarked
package dev.millrace.runtime;

import org.jspecify.annotations.NullMarked;
