package dev.millrace.console;

import java.util.concurrent.CompletableFuture;

/** What is served at one path. Called on the console's thread; may answer from another. */
interface Page {
    CompletableFuture<Reply> get();
}
