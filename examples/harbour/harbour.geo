// A harbour of 600 by 400 m, open to the west, with a pier and an island.
SetFactory("OpenCASCADE");
DefineConstant[size = 8];
Rectangle(1) = {0, 0, 0, 600, 400};
Rectangle(2) = {200, 0, 0, 20, 220};
Disk(3) = {400, 260, 0, 45};
BooleanDifference(4) = {Surface{1}; Delete;}{Surface{2, 3}; Delete;};
Physical Curve("open") = Curve In BoundingBox{-1, -1, -1, 1, 401, 1};
Physical Surface("water") = {4};
Mesh.MeshSizeMin = size;
Mesh.MeshSizeMax = size;
