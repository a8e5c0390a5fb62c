<?xml version="1.0" encoding="UTF-8"?>
<fmiModelDescription fmiVersion="2.0" modelName="osiray" guid="osiray-0.1.0-6c1f0b52-93d4-4e7a-b8a5-2f1d7c40e9b3" description="A lidar model for ASAM OSI, shipped as an FMU: ground truth in, point clouds out, no GPU" version="0.1.0" license="MIT OR Apache-2.0" generationTool="osiray pack" variableNamingConvention="structured">
  <CoSimulation modelIdentifier="osiray" canHandleVariableCommunicationStepSize="true" canGetAndSetFMUstate="true" canSerializeFMUstate="true" canNotUseMemoryManagementFunctions="true"/>
  <UnitDefinitions>
    <Unit name="m">
      <BaseUnit m="1"/>
    </Unit>
    <Unit name="deg">
      <BaseUnit rad="1" factor="0.017453292519943295"/>
    </Unit>
    <Unit name="mm/h">
      <BaseUnit m="1" s="-1" factor="2.7777777777777776e-7"/>
    </Unit>
    <Unit name="m/s">
      <BaseUnit m="1" s="-1"/>
    </Unit>
    <Unit name="s">
      <BaseUnit s="1"/>
    </Unit>
    <Unit name="dB"/>
    <Unit name="dBsm"/>
  </UnitDefinitions>
  <LogCategories>
    <Category name="logStatusWarning"/>
    <Category name="logStatusError"/>
  </LogCategories>
  <DefaultExperiment startTime="0" stepSize="0.1"/>
  <VendorAnnotations>
    <Tool name="net.pmsf.osmp" xmlns:osmp="http://xsd.pmsf.net/OSISensorModelPackaging">
      <osmp:osmp version="1.6.0" osi-version="3.8.0"/>
    </Tool>
  </VendorAnnotations>
  <ModelVariables>
    <ScalarVariable name="OSMPSensorViewIn.base.lo" valueReference="0" description="The world, at each step" causality="input" variability="discrete">
      <Integer start="0"/>
      <Annotations>
        <Tool name="net.pmsf.osmp" xmlns:osmp="http://xsd.pmsf.net/OSISensorModelPackaging">
          <osmp:osmp-binary-variable name="OSMPSensorViewIn" role="base.lo" mime-type="application/x-open-simulation-interface; type=SensorView; version=3.8.0"/>
        </Tool>
      </Annotations>
    </ScalarVariable>
    <ScalarVariable name="OSMPSensorViewIn.base.hi" valueReference="1" description="The world, at each step" causality="input" variability="discrete">
      <Integer start="0"/>
      <Annotations>
        <Tool name="net.pmsf.osmp" xmlns:osmp="http://xsd.pmsf.net/OSISensorModelPackaging">
          <osmp:osmp-binary-variable name="OSMPSensorViewIn" role="base.hi" mime-type="application/x-open-simulation-interface; type=SensorView; version=3.8.0"/>
        </Tool>
      </Annotations>
    </ScalarVariable>
    <ScalarVariable name="OSMPSensorViewIn.size" valueReference="2" description="The world, at each step" causality="input" variability="discrete">
      <Integer start="0"/>
      <Annotations>
        <Tool name="net.pmsf.osmp" xmlns:osmp="http://xsd.pmsf.net/OSISensorModelPackaging">
          <osmp:osmp-binary-variable name="OSMPSensorViewIn" role="size" mime-type="application/x-open-simulation-interface; type=SensorView; version=3.8.0"/>
        </Tool>
      </Annotations>
    </ScalarVariable>
    <ScalarVariable name="OSMPSensorDataOut.base.lo" valueReference="3" description="The newest scan" causality="output" variability="discrete" initial="exact">
      <Integer start="0"/>
      <Annotations>
        <Tool name="net.pmsf.osmp" xmlns:osmp="http://xsd.pmsf.net/OSISensorModelPackaging">
          <osmp:osmp-binary-variable name="OSMPSensorDataOut" role="base.lo" mime-type="application/x-open-simulation-interface; type=SensorData; version=3.8.0"/>
        </Tool>
      </Annotations>
    </ScalarVariable>
    <ScalarVariable name="OSMPSensorDataOut.base.hi" valueReference="4" description="The newest scan" causality="output" variability="discrete" initial="exact">
      <Integer start="0"/>
      <Annotations>
        <Tool name="net.pmsf.osmp" xmlns:osmp="http://xsd.pmsf.net/OSISensorModelPackaging">
          <osmp:osmp-binary-variable name="OSMPSensorDataOut" role="base.hi" mime-type="application/x-open-simulation-interface; type=SensorData; version=3.8.0"/>
        </Tool>
      </Annotations>
    </ScalarVariable>
    <ScalarVariable name="OSMPSensorDataOut.size" valueReference="5" description="The newest scan" causality="output" variability="discrete" initial="exact">
      <Integer start="0"/>
      <Annotations>
        <Tool name="net.pmsf.osmp" xmlns:osmp="http://xsd.pmsf.net/OSISensorModelPackaging">
          <osmp:osmp-binary-variable name="OSMPSensorDataOut" role="size" mime-type="application/x-open-simulation-interface; type=SensorData; version=3.8.0"/>
        </Tool>
      </Annotations>
    </ScalarVariable>
    <ScalarVariable name="OSMPSensorViewInConfigRequest.base.lo" valueReference="6" description="The view that the FMU asks for" causality="calculatedParameter" variability="fixed" initial="calculated">
      <Integer/>
      <Annotations>
        <Tool name="net.pmsf.osmp" xmlns:osmp="http://xsd.pmsf.net/OSISensorModelPackaging">
          <osmp:osmp-binary-variable name="OSMPSensorViewInConfigRequest" role="base.lo" mime-type="application/x-open-simulation-interface; type=SensorViewConfiguration; version=3.8.0"/>
        </Tool>
      </Annotations>
    </ScalarVariable>
    <ScalarVariable name="OSMPSensorViewInConfigRequest.base.hi" valueReference="7" description="The view that the FMU asks for" causality="calculatedParameter" variability="fixed" initial="calculated">
      <Integer/>
      <Annotations>
        <Tool name="net.pmsf.osmp" xmlns:osmp="http://xsd.pmsf.net/OSISensorModelPackaging">
          <osmp:osmp-binary-variable name="OSMPSensorViewInConfigRequest" role="base.hi" mime-type="application/x-open-simulation-interface; type=SensorViewConfiguration; version=3.8.0"/>
        </Tool>
      </Annotations>
    </ScalarVariable>
    <ScalarVariable name="OSMPSensorViewInConfigRequest.size" valueReference="8" description="The view that the FMU asks for" causality="calculatedParameter" variability="fixed" initial="calculated">
      <Integer/>
      <Annotations>
        <Tool name="net.pmsf.osmp" xmlns:osmp="http://xsd.pmsf.net/OSISensorModelPackaging">
          <osmp:osmp-binary-variable name="OSMPSensorViewInConfigRequest" role="size" mime-type="application/x-open-simulation-interface; type=SensorViewConfiguration; version=3.8.0"/>
        </Tool>
      </Annotations>
    </ScalarVariable>
    <ScalarVariable name="OSMPSensorViewInConfig.base.lo" valueReference="9" description="The view that the simulator has agreed to" causality="parameter" variability="fixed" initial="exact">
      <Integer start="0"/>
      <Annotations>
        <Tool name="net.pmsf.osmp" xmlns:osmp="http://xsd.pmsf.net/OSISensorModelPackaging">
          <osmp:osmp-binary-variable name="OSMPSensorViewInConfig" role="base.lo" mime-type="application/x-open-simulation-interface; type=SensorViewConfiguration; version=3.8.0"/>
        </Tool>
      </Annotations>
    </ScalarVariable>
    <ScalarVariable name="OSMPSensorViewInConfig.base.hi" valueReference="10" description="The view that the simulator has agreed to" causality="parameter" variability="fixed" initial="exact">
      <Integer start="0"/>
      <Annotations>
        <Tool name="net.pmsf.osmp" xmlns:osmp="http://xsd.pmsf.net/OSISensorModelPackaging">
          <osmp:osmp-binary-variable name="OSMPSensorViewInConfig" role="base.hi" mime-type="application/x-open-simulation-interface; type=SensorViewConfiguration; version=3.8.0"/>
        </Tool>
      </Annotations>
    </ScalarVariable>
    <ScalarVariable name="OSMPSensorViewInConfig.size" valueReference="11" description="The view that the simulator has agreed to" causality="parameter" variability="fixed" initial="exact">
      <Integer start="0"/>
      <Annotations>
        <Tool name="net.pmsf.osmp" xmlns:osmp="http://xsd.pmsf.net/OSISensorModelPackaging">
          <osmp:osmp-binary-variable name="OSMPSensorViewInConfig" role="size" mime-type="application/x-open-simulation-interface; type=SensorViewConfiguration; version=3.8.0"/>
        </Tool>
      </Annotations>
    </ScalarVariable>
    <ScalarVariable name="OSMPGroundTruthInit.base.lo" valueReference="12" description="The ground truth that never changes" causality="parameter" variability="fixed" initial="exact">
      <Integer start="0"/>
      <Annotations>
        <Tool name="net.pmsf.osmp" xmlns:osmp="http://xsd.pmsf.net/OSISensorModelPackaging">
          <osmp:osmp-binary-variable name="OSMPGroundTruthInit" role="base.lo" mime-type="application/x-open-simulation-interface; type=GroundTruth; version=3.8.0"/>
        </Tool>
      </Annotations>
    </ScalarVariable>
    <ScalarVariable name="OSMPGroundTruthInit.base.hi" valueReference="13" description="The ground truth that never changes" causality="parameter" variability="fixed" initial="exact">
      <Integer start="0"/>
      <Annotations>
        <Tool name="net.pmsf.osmp" xmlns:osmp="http://xsd.pmsf.net/OSISensorModelPackaging">
          <osmp:osmp-binary-variable name="OSMPGroundTruthInit" role="base.hi" mime-type="application/x-open-simulation-interface; type=GroundTruth; version=3.8.0"/>
        </Tool>
      </Annotations>
    </ScalarVariable>
    <ScalarVariable name="OSMPGroundTruthInit.size" valueReference="14" description="The ground truth that never changes" causality="parameter" variability="fixed" initial="exact">
      <Integer start="0"/>
      <Annotations>
        <Tool name="net.pmsf.osmp" xmlns:osmp="http://xsd.pmsf.net/OSISensorModelPackaging">
          <osmp:osmp-binary-variable name="OSMPGroundTruthInit" role="size" mime-type="application/x-open-simulation-interface; type=GroundTruth; version=3.8.0"/>
        </Tool>
      </Annotations>
    </ScalarVariable>
    <ScalarVariable name="GroundTruthIn.base.lo" valueReference="15" description="The world at each step, used if there is no SensorView" causality="input" variability="discrete">
      <Integer start="0"/>
      <Annotations>
        <Tool name="net.pmsf.osmp" xmlns:osmp="http://xsd.pmsf.net/OSISensorModelPackaging">
          <osmp:osmp-binary-variable name="GroundTruthIn" role="base.lo" mime-type="application/x-open-simulation-interface; type=GroundTruth; version=3.8.0"/>
        </Tool>
      </Annotations>
    </ScalarVariable>
    <ScalarVariable name="GroundTruthIn.base.hi" valueReference="16" description="The world at each step, used if there is no SensorView" causality="input" variability="discrete">
      <Integer start="0"/>
      <Annotations>
        <Tool name="net.pmsf.osmp" xmlns:osmp="http://xsd.pmsf.net/OSISensorModelPackaging">
          <osmp:osmp-binary-variable name="GroundTruthIn" role="base.hi" mime-type="application/x-open-simulation-interface; type=GroundTruth; version=3.8.0"/>
        </Tool>
      </Annotations>
    </ScalarVariable>
    <ScalarVariable name="GroundTruthIn.size" valueReference="17" description="The world at each step, used if there is no SensorView" causality="input" variability="discrete">
      <Integer start="0"/>
      <Annotations>
        <Tool name="net.pmsf.osmp" xmlns:osmp="http://xsd.pmsf.net/OSISensorModelPackaging">
          <osmp:osmp-binary-variable name="GroundTruthIn" role="size" mime-type="application/x-open-simulation-interface; type=GroundTruth; version=3.8.0"/>
        </Tool>
      </Annotations>
    </ScalarVariable>
    <ScalarVariable name="TisDataOut.base.lo" valueReference="18" description="A TIS&apos;s table; see documentation/tis.proto" causality="output" variability="discrete" initial="exact">
      <Integer start="0"/>
      <Annotations>
        <Tool name="net.pmsf.osmp" xmlns:osmp="http://xsd.pmsf.net/OSISensorModelPackaging">
          <osmp:osmp-binary-variable name="TisDataOut" role="base.lo" mime-type="application/x-protobuf; type=osiray.TisData"/>
        </Tool>
      </Annotations>
    </ScalarVariable>
    <ScalarVariable name="TisDataOut.base.hi" valueReference="19" description="A TIS&apos;s table; see documentation/tis.proto" causality="output" variability="discrete" initial="exact">
      <Integer start="0"/>
      <Annotations>
        <Tool name="net.pmsf.osmp" xmlns:osmp="http://xsd.pmsf.net/OSISensorModelPackaging">
          <osmp:osmp-binary-variable name="TisDataOut" role="base.hi" mime-type="application/x-protobuf; type=osiray.TisData"/>
        </Tool>
      </Annotations>
    </ScalarVariable>
    <ScalarVariable name="TisDataOut.size" valueReference="20" description="A TIS&apos;s table; see documentation/tis.proto" causality="output" variability="discrete" initial="exact">
      <Integer start="0"/>
      <Annotations>
        <Tool name="net.pmsf.osmp" xmlns:osmp="http://xsd.pmsf.net/OSISensorModelPackaging">
          <osmp:osmp-binary-variable name="TisDataOut" role="size" mime-type="application/x-protobuf; type=osiray.TisData"/>
        </Tool>
      </Annotations>
    </ScalarVariable>
    <ScalarVariable name="valid" valueReference="21" description="Whether the output holds a scan" causality="output" variability="discrete" initial="exact">
      <Boolean start="false"/>
    </ScalarVariable>
    <ScalarVariable name="fresh" valueReference="22" description="Whether the scan in the output is new in this step" causality="output" variability="discrete" initial="exact">
      <Boolean start="false"/>
    </ScalarVariable>
    <ScalarVariable name="count" valueReference="23" description="The number of detections in the scan in the output" causality="output" variability="discrete" initial="exact">
      <Integer start="0"/>
    </ScalarVariable>
    <ScalarVariable name="sensor" valueReference="24" description="A preset, a path or inline JSON; empty for what is packed" causality="parameter" variability="fixed" initial="exact">
      <String start=""/>
    </ScalarVariable>
    <ScalarVariable name="seed" valueReference="25" description="The seed of all randomness; -1 keeps the sensor file&apos;s setting" causality="parameter" variability="fixed" initial="exact">
      <Integer start="-1"/>
    </ScalarVariable>
    <ScalarVariable name="threads" valueReference="26" description="The number of threads; 0 is one for each core, and -1 keeps the sensor file&apos;s setting" causality="parameter" variability="fixed" initial="exact">
      <Integer start="-1"/>
    </ScalarVariable>
    <ScalarVariable name="mounting.override" valueReference="27" description="Whether the six mounting variables replace the mounting from the sensor file and the input" causality="parameter" variability="tunable" initial="exact">
      <Boolean start="false"/>
    </ScalarVariable>
    <ScalarVariable name="mounting.x_m" valueReference="28" description="The sensor&apos;s position from the middle of the rear axle; used while mounting.override is true" causality="parameter" variability="tunable" initial="exact">
      <Real unit="m" start="0"/>
    </ScalarVariable>
    <ScalarVariable name="mounting.y_m" valueReference="29" description="The sensor&apos;s position from the middle of the rear axle; used while mounting.override is true" causality="parameter" variability="tunable" initial="exact">
      <Real unit="m" start="0"/>
    </ScalarVariable>
    <ScalarVariable name="mounting.z_m" valueReference="30" description="The sensor&apos;s position from the middle of the rear axle; used while mounting.override is true" causality="parameter" variability="tunable" initial="exact">
      <Real unit="m" start="0"/>
    </ScalarVariable>
    <ScalarVariable name="mounting.roll_deg" valueReference="31" description="The sensor&apos;s angle about the vehicle&apos;s axes, as in OSI; used while mounting.override is true" causality="parameter" variability="tunable" initial="exact">
      <Real unit="deg" start="0"/>
    </ScalarVariable>
    <ScalarVariable name="mounting.pitch_deg" valueReference="32" description="The sensor&apos;s angle about the vehicle&apos;s axes, as in OSI; used while mounting.override is true" causality="parameter" variability="tunable" initial="exact">
      <Real unit="deg" start="0"/>
    </ScalarVariable>
    <ScalarVariable name="mounting.yaw_deg" valueReference="33" description="The sensor&apos;s angle about the vehicle&apos;s axes, as in OSI; used while mounting.override is true" causality="parameter" variability="tunable" initial="exact">
      <Real unit="deg" start="0"/>
    </ScalarVariable>
    <ScalarVariable name="weather.override" valueReference="34" description="Whether the four weather variables replace the weather from the sensor file and the input" causality="input" variability="discrete">
      <Boolean start="false"/>
    </ScalarVariable>
    <ScalarVariable name="weather.rain_mm_h" valueReference="35" description="The rate of rainfall; used while weather.override is true" causality="input" variability="discrete">
      <Real unit="mm/h" start="0"/>
    </ScalarVariable>
    <ScalarVariable name="weather.visibility_m" valueReference="36" description="The visibility, or 0 for clear air; used while weather.override is true" causality="input" variability="discrete">
      <Real unit="m" start="0"/>
    </ScalarVariable>
    <ScalarVariable name="record" valueReference="37" description="An .osi file to write the scans to; empty for none" causality="parameter" variability="fixed" initial="exact">
      <String start=""/>
    </ScalarVariable>
    <ScalarVariable name="weather.snow_mm_h" valueReference="39" description="The rate of snowfall, as melted water; used while weather.override is true" causality="input" variability="discrete">
      <Real unit="mm/h" start="0"/>
    </ScalarVariable>
    <ScalarVariable name="weather.wetness" valueReference="40" description="The share of the road under water, or 0 to let the rain set it; used while weather.override is true" causality="input" variability="discrete">
      <Real start="0"/>
    </ScalarVariable>
  </ModelVariables>
  <ModelStructure>
    <Outputs>
      <Unknown index="4"/>
      <Unknown index="5"/>
      <Unknown index="6"/>
      <Unknown index="19"/>
      <Unknown index="20"/>
      <Unknown index="21"/>
      <Unknown index="22"/>
      <Unknown index="23"/>
      <Unknown index="24"/>
    </Outputs>
    <InitialUnknowns>
      <Unknown index="7"/>
      <Unknown index="8"/>
      <Unknown index="9"/>
    </InitialUnknowns>
  </ModelStructure>
</fmiModelDescription>
