"""Detected objects, logical detections and the input passed on, under the official bindings and against closed form."""

import json

import numpy as np
import pytest
from conftest import frames, osiray
from osi3.osi_groundtruth_pb2 import GroundTruth
from osi3.osi_object_pb2 import MovingObject, StationaryObject
from osi3.osi_sensordata_pb2 import SensorData
from osi3.osi_sensorview_pb2 import SensorView
from test_formats import cartesian, first_frames, rotation, vector

OUTPUT = {"objects": True, "logical_detections": True, "sensor_view": True}
STEP_S = 0.05
REAR_AXLE_M = (-1.4, 0, -0.35)
# Id, type, size, first position, velocity, first angles and their rates.
MOVERS = [
    (1, MovingObject.TYPE_VEHICLE, (4.5, 1.8, 1.5), (0, 0, 0.75), (9, 2, 0), (0, 0, 0.2), (0, 0, 0.4)),
    (2, MovingObject.TYPE_VEHICLE, (4, 1.7, 1.6), (20, 9, 0.8), (-5, 1, 0), (0.05, 0.1, 2), (0.1, -0.1, -0.3)),
    (3, MovingObject.TYPE_PEDESTRIAN, (0.8, 0.8, 1.8), (12, 0, 0.9), (0, 1, 0), (0, 0, 1.5), (0, 0, 0)),
]


def assign(message, values):
    for field, value in zip(message.DESCRIPTOR.fields, values, strict=True):
        setattr(message, field.name, value)


def view_at(time_s):
    view = SensorView()
    assign(view.timestamp, divmod(round(time_s * 1e9), 10**9))
    view.sensor_id.value, view.host_vehicle_id.value = 40, 1
    assign(view.mounting_position.position, (1, -0.2, 0.6))
    assign(view.mounting_position.orientation, (0.1, -0.05, -0.5))
    # A field that osiray does not know.
    view.global_ground_truth.proj_string = "+proj=utm"
    for mover_id, kind, size, position, velocity, angles, rates in MOVERS:
        mover = view.global_ground_truth.moving_object.add(type=kind)
        mover.id.value = mover_id
        assign(mover.base.dimension, size)
        assign(mover.base.position, np.add(position, np.multiply(velocity, time_s)))
        assign(mover.base.orientation, np.add(angles, np.multiply(rates, time_s)))
        assign(mover.base.velocity, velocity)
        assign(mover.base.orientation_rate, rates)
        assign(mover.vehicle_attributes.bbcenter_to_rear, REAR_AXLE_M)
    house = view.global_ground_truth.stationary_object.add()
    house.id.value, house.classification.type = 4, StationaryObject.Classification.TYPE_BUILDING
    assign(house.base.dimension, (6, 8, 5))
    assign(house.base.position, (30, 25, 2.5))
    assign(house.base.orientation, (0, 0, 0.7))
    return view


def in_virtual_frame(time_s, object_id):
    """An object's position, and its roll, pitch and yaw."""
    view = view_at(time_s)
    truth, mounting = view.global_ground_truth, view.mounting_position
    bases = {item.id.value: item.base for item in [*truth.moving_object, *truth.stationary_object]}
    host = rotation(bases[1].orientation)
    origin = vector(bases[1].position) + host @ (REAR_AXLE_M + vector(mounting.position))
    inverse = (host @ rotation(mounting.orientation)).T
    turn = inverse @ rotation(bases[object_id].orientation)
    angles = np.arctan2(turn[2, 1], turn[2, 2]), -np.arcsin(turn[2, 0]), np.arctan2(turn[1, 0], turn[0, 0])
    return np.concatenate([inverse @ (vector(bases[object_id].position) - origin), angles])


def angles(message):
    return [message.roll, message.pitch, message.yaw]


def run(trace, sensor, folder):
    osiray("run", trace, "--sensor", json.dumps(sensor | {"output": OUTPUT}), "-o", folder / "out.osi")
    scans = []
    for encoded in frames(folder / "out.osi"):
        scans.append(SensorData.FromString(encoded))
        scans[-1].DiscardUnknownFields()
        assert scans[-1].ByteSize() == len(encoded)
    return scans


@pytest.fixture(scope="module", params=["generic-64", "tis"])
def scans(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("objects")
    views = [view_at(step * STEP_S).SerializeToString() for step in range(5)]
    (folder / "in.osi").write_bytes(b"".join(len(view).to_bytes(4, "little") + view for view in views))
    mounting = {"x_m": 3, "y_m": 0.3, "z_m": 0.5, "roll_deg": 0, "pitch_deg": 0, "yaw_deg": 5}
    scan = {"rate_hz": 10, "azimuth": {"count": 400}}
    found = run(folder / "in.osi", {"extends": request.param, "id": 7, "mounting": mounting, "scan": scan}, folder)
    assert len(found) == 3
    return found


def assert_required_fields(data):
    assert all(map(data.HasField, ["version", "timestamp", "sensor_id", "mounting_position"]))
    assert data.logical_detection_data.HasField("version")
    for header in (data.moving_object_header, data.stationary_object_header):
        assert header.measurement_time == data.timestamp and header.data_qualifier == header.DATA_QUALIFIER_AVAILABLE
    items = [*data.moving_object, *data.stationary_object]
    assert len({item.header.tracking_id.value for item in items if item.header.HasField("tracking_id")}) == len(items)
    assert all(sum(candidate.probability for candidate in item.candidate) == 1 for item in items)
    for candidate in (candidate for item in data.moving_object for candidate in item.candidate):
        assert candidate.HasField("vehicle_classification") == (candidate.type == MovingObject.TYPE_VEHICLE)
        is_pedestrian = candidate.type == MovingObject.TYPE_PEDESTRIAN
        assert candidate.HasField("head_pose") == candidate.HasField("upper_body_pose") == is_pedestrian
    (view,) = data.sensor_view
    assert all(map(view.HasField, ["timestamp", "sensor_id", "mounting_position", "host_vehicle_id"]))


def test_objects_lie_and_move_as_the_virtual_sensor_sees_them(scans):
    for data, time_s in zip(scans, (0, 0.1, 0.2), strict=True):
        assert_required_fields(data)
        (car, walker), (house,) = data.moving_object, data.stationary_object
        for item, object_id in ((car, 2), (walker, 3), (house, 4)):
            assert item.header.tracking_id.value == item.header.ground_truth_id[0].value == object_id
            assert (item.header.age, item.header.sensor_id[0].value) == (time_s, 7)
            found = [*vector(item.base.position), *angles(item.base.orientation)]
            np.testing.assert_allclose(found, in_virtual_frame(time_s, object_id), atol=1e-9)
        for item, object_id in ((car, 2), (walker, 3)):
            rates = (in_virtual_frame(time_s + 1e-5, object_id) - in_virtual_frame(time_s - 1e-5, object_id)) / 2e-5
            found = [*vector(item.base.velocity), *angles(item.base.orientation_rate)]
            np.testing.assert_allclose(found, rates, atol=1e-6)
        assert car.base.dimension == view_at(0).global_ground_truth.moving_object[1].base.dimension
        assert car.candidate[0].vehicle_classification.type == MovingObject.VehicleClassification.TYPE_CAR
        assert walker.candidate[0].head_pose.yaw == pytest.approx(1.5 - 0.2 - 0.4 * time_s)
        assert house.candidate[0].classification.type == StationaryObject.Classification.TYPE_BUILDING


def test_logical_detections_are_the_detections_in_the_virtual_frame(scans):
    data = scans[-1]
    (sensor,) = [*data.feature_data.lidar_sensor, *data.feature_data.radar_sensor]
    physical, virtual = sensor.header.mounting_position, data.mounting_position
    logical = data.logical_detection_data.logical_detection
    assert data.logical_detection_data.header.number_of_valid_logical_detections == len(logical) > 20
    sights = cartesian(sensor.detection) @ rotation(physical.orientation).T @ rotation(virtual.orientation)
    origin = (vector(physical.position) - vector(virtual.position)) @ rotation(virtual.orientation)
    np.testing.assert_allclose([vector(item.position) for item in logical], sights + origin, atol=1e-4)
    rates = [[-detection.radial_velocity / detection.position.distance] for detection in sensor.detection]
    np.testing.assert_allclose([vector(item.velocity) for item in logical], sights * rates, atol=1e-4)
    assert [item.object_id for item in logical] == [detection.object_id for detection in sensor.detection]


def test_a_sensor_view_is_passed_on_whole(scans):
    assert [data.sensor_view[0] for data in scans] == [view_at(step * STEP_S) for step in (0, 2, 4)]


@pytest.mark.parametrize("name", ["esmini_gt_urban_junction_pedestrian.osi", "omega-prime__pedestrian.osi"])
def test_real_ground_truth_is_wrapped_and_its_objects_are_complete(name, tmp_path):
    trace = first_frames(name, 8, tmp_path / "in.osi")
    scans, truths = (
        run(trace, {"scan": {"azimuth": {"count": 600}}}, tmp_path),
        map(GroundTruth.FromString, frames(trace)),
    )
    assert scans[0].sensor_view[0].global_ground_truth in list(truths)
    assert scans[0].sensor_view[0].HasField("version")
    assert any(data.moving_object for data in scans)
    for data in scans:
        assert_required_fields(data)
