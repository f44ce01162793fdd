package dev.millrace.kafka;

import dev.millrace.kafka.ClusterView.Broker;
import dev.millrace.service.Service;
import org.apache.kafka.common.message.DescribeClusterRequestData;
import org.apache.kafka.common.message.DescribeClusterResponseData;
import org.apache.kafka.common.message.DescribeClusterResponseData.DescribeClusterBroker;

/** Lists the brokers. */
final class DescribeClusterHandler implements Handler<DescribeClusterRequestData> {
    private static final byte BROKERS = 1;
    private static final byte CONTROLLERS = 2;

    private final Service service;

    DescribeClusterHandler(Service service) {
        this.service = service;
    }

    @Override
    public DescribeClusterRequestData newRequest() {
        return new DescribeClusterRequestData();
    }

    @Override
    public void handle(DescribeClusterRequestData request, Exchange exchange) {
        if (request.endpointType() != BROKERS) {
            var error = request.endpointType() == CONTROLLERS
                    ? KafkaError.MISMATCHED_ENDPOINT_TYPE
                    : KafkaError.UNSUPPORTED_ENDPOINT_TYPE;
            exchange.answer(new DescribeClusterResponseData()
                    .setErrorCode(exchange.report(error))
                    .setErrorMessage("only brokers speak the Kafka protocol; use bootstrap.servers"));
            return;
        }
        ClusterView cluster = ClusterView.of(service, exchange);
        var response = new DescribeClusterResponseData()
                .setClusterId(service.metadata().clusterId())
                .setControllerId(cluster.controllerId(service.metadata().controllerId()));
        if (request.includeClusterAuthorizedOperations()) {
            response.setClusterAuthorizedOperations(ClusterView.CLUSTER_OPERATIONS);
        }
        for (Broker broker : request.includeFencedBrokers() ? cluster.brokers() : cluster.liveBrokers()) {
            response.brokers()
                    .add(new DescribeClusterBroker()
                            .setBrokerId(broker.id())
                            .setHost(broker.host())
                            .setPort(broker.port())
                            .setRack(broker.rack())
                            .setIsFenced(!broker.isLive()));
        }
        exchange.answer(response);
    }
}
