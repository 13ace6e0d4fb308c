<configuration>
  <appender name="stderr" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <pattern>%d{ISO8601} %-5level %logger{0}: %msg%n</pattern>
    </encoder>
  </appender>

  <logger name="dev.synod" level="INFO"/>
  <!-- These log every attempt to reconnect to a dead peer. Synod reports the peer once. -->
  <logger name="org.apache.pekko.stream" level="ERROR"/>

  <root level="${log.level:-WARN}">
    <appender-ref ref="stderr"/>
  </root>
</configuration>
