/**
 * The runtime on a real machine: a Netty event loop, a thread for each worker, TCP and the file system. Sockets are read
 * and written on the loop's thread.
 */
@NullMarked
package dev.millrace.runtime.real;

import org.jspecify.annotations.NullMarked;
