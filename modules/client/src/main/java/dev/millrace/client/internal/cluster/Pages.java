package dev.millrace.client.internal.cluster;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * A list that is read by the page.
 *
 * @param fetch asks for the page with this token, which is empty for the first
 * @param nextToken is empty on the last page
 */
public record Pages<P, T>(
        Function<String, CompletableFuture<P>> fetch, Function<P, List<T>> items, Function<P, String> nextToken) {
    public CompletableFuture<List<T>> readAll() {
        return readFrom("", new ArrayList<>());
    }

    private CompletableFuture<List<T>> readFrom(String token, List<T> all) {
        return fetch.apply(token).thenCompose(page -> {
            all.addAll(items.apply(page));
            String next = nextToken.apply(page);
            return next.isEmpty() ? CompletableFuture.completedFuture(all) : readFrom(next, all);
        });
    }
}
