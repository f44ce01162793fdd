package dev.millrace.console;

import io.micrometer.core.instrument.binder.jvm.JvmGcMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The meters, in Prometheus's text format. The JVM's are bound at the first scrape, since JMX is slow to load. */
final class MetricsPage implements Page, AutoCloseable {
    private static final String CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8";

    private final PrometheusMeterRegistry meters;
    private volatile @Nullable JvmGcMetrics collections;

    MetricsPage(PrometheusMeterRegistry meters) {
        this.meters = meters;
    }

    @Override
    public CompletableFuture<Reply> get() {
        if (collections == null) {
            JvmGcMetrics gc = new JvmGcMetrics();
            collections = gc;
            List.of(
                            gc,
                            new JvmMemoryMetrics(),
                            new JvmThreadMetrics(),
                            new ProcessorMetrics(),
                            new FileDescriptorMetrics(),
                            new UptimeMetrics())
                    .forEach(binder -> binder.bindTo(meters));
        }
        return CompletableFuture.completedFuture(new Reply(HttpResponseStatus.OK, CONTENT_TYPE, meters.scrape()));
    }

    @Override
    public void close() {
        JvmGcMetrics gc = collections;
        if (gc != null) {
            gc.close();
        }
    }
}
