<configuration>
  <!-- The tests cause failures on purpose, and check them through their probes. -->
  <root level="OFF"/>
</configuration>
