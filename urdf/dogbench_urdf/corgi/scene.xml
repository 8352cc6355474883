<?xml version="1.0"?>
<mujoco model="corgi on a floor">
  <include file="corgi.xml" />
  <worldbody>
    <light pos="0 0 3" dir="0 0 -1" directional="true" />
    <geom name="floor" type="plane" size="0 0 1" rgba="0.5 0.5 0.5 1" />
  </worldbody>
</mujoco>
