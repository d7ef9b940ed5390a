# Every named dataset, table and checkpoint. The fields are those of lowlight.data.catalogue.Entry.
# A checksum is given only where one is known. An entry with no `downloads` has a `manual` step.

sample:
  kind: paired
  about: five photos inside scikit-image, darkened by the generic camera
  count: 5
  credit: the scikit-image project and the photographers named in skimage.data
  terms: see skimage.data
  address: https://scikit-image.org/docs/stable/api/skimage.data.html
  darkened_by: lowlight.synth:sample_pair

lol:
  kind: paired
  about: LOL, indoor scenes at two exposures, 600×400
  count: 500
  test_count: 15
  credit: Wei et al., BMVC 2018
  terms: none stated
  address: https://daooshee.github.io/BMVC2018website/
  layout: [folders]
  unused: ["21", "56", "495"]
  test_scenes_in: [lol, lolv2]  # lolv2 keeps its numbers, and trains on those up to 689
  note: some of its test scenes also occur in its training set and in LOL-v2's, which favours methods trained there
  downloads:
    - url: https://huggingface.co/datasets/geekyrakshit/LoL-Dataset/resolve/main/lol_dataset.zip

lolv2:
  kind: paired
  about: LOL-v2, the real captures
  count: 789
  test_count: 100
  credit: Yang et al., TIP 2021
  terms: not checked
  address: https://drive.google.com/file/d/1Ou9EljYZW8o5dbDCf9R34FS8Pd8kEp2U
  layout: [folders]
  skip: (^|/)Synthetic/
  test_scenes_in: [lol]
  known_by: low00(69\d|7[0-8]\d)
  note: most of its test pairs lie in LOL's training set, so it does not test a method that was trained on LOL
  downloads: &lolv2-archive
    - url: https://huggingface.co/datasets/CHXD-Liquidity/lol-v2/resolve/main/LOL-v2.zip  # a third party's mirror

lolv2-syn:
  kind: paired
  about: LOL-v2, the synthetic pairs
  count: 1000
  test_count: 100
  credit: Yang et al., TIP 2021
  terms: not checked
  address: https://drive.google.com/file/d/1Ou9EljYZW8o5dbDCf9R34FS8Pd8kEp2U
  layout: [folders]
  skip: (^|/)Real_captured/
  note: its dark photos were darkened by its authors, and not captured
  downloads: *lolv2-archive

lsrw: &lsrw
  kind: paired
  about: LSRW, real pairs from a Huawei phone and a Nikon camera
  credit: Hai et al., JVCIR 2023
  terms: not checked
  address: https://pan.baidu.com/s/1UxFllrtRSh4E8ir8LdTb9w
  layout: [folders]
  manual: download and unpack the set, with the code that the README of its paper, R2RNet, gives

lsrw-huawei:
  <<: *lsrw
  about: LSRW, the phone's pairs
  within: lsrw
  skip: (^|/)Nikon/

lsrw-nikon:
  <<: *lsrw
  about: LSRW, the camera's pairs
  within: lsrw
  skip: (^|/)Huawei/

sid:
  kind: paired
  about: SID, short and long exposures from its Sony camera
  credit: Chen et al., CVPR 2018
  terms: not checked
  address: https://github.com/cchen156/Learning-to-See-in-the-Dark
  layout: [folders]
  suffixes: [.arw, .npy, .png, .jpg, .tif, .tiff]
  skip: (^|/)Fuji/
  test: (^|/)1\d{4}_  # the first digit of a scene's number is its split
  validation: (^|/)2\d{4}_
  note: its frames are scored as they are stored, and papers develop and reduce them in their own ways
  manual: download and unpack the Sony archive, or the NumPy copy that Retinexformer's README links to

smid:
  kind: paired
  about: SMID, dark clips of still scenes, each with one long exposure
  credit: Chen et al., ICCV 2019
  terms: not checked
  address: https://github.com/caiyuanhao1998/Retinexformer
  layout: [folders]
  suffixes: [.npy, .png, .jpg, .tif, .tiff]
  skip: half[^/]*$  # reduced copies of the references
  test_list: te[sx]t_list.txt
  note: every frame is scored at its stored size, and papers take fewer and reduce them
  manual: download and unpack SMID, and download its list of test scenes

sdsd: &sdsd
  kind: paired
  about: SDSD, dark and normal clips, indoors and outdoors
  credit: Wang et al., ICCV 2021
  terms: not checked
  address: https://github.com/dvlab-research/SDSD
  layout: [parts]
  suffixes: [.npy, .png, .jpg, .tif, .tiff]
  test: (^|/)(pair(1|4|9|11|19|21)|MVI_(0898|0906|0918|0928|0975|0997|1001|1003|1026|1030))(_2)?/
  validation: (pair|MVI_)\d*[05](_2)?/  # whole clips
  note: its test clips are unchecked against its authors' list, and papers reduce the frames
  manual: download and unpack the indoor or the outdoor clips, or both

sdsd-indoor:
  <<: *sdsd
  about: SDSD, the indoor clips
  within: sdsd
  skip: outdoor|MVI_

sdsd-outdoor:
  <<: *sdsd
  about: SDSD, the outdoor clips
  within: sdsd
  skip: indoor|(^|/)pair\d

lol-blur:
  kind: paired
  about: LOL-Blur, clips that were darkened and blurred
  credit: Zhou et al., ECCV 2022
  terms: not checked
  address: https://github.com/sczhou/LEDNet
  layout: [folders]
  keep: (^|/)(low_blur|high_sharp_scaled)/
  validation: \d[05]/  # whole clips
  note: its inputs here are those of low_blur, and some papers take those of low_blur_noise
  manual: download and unpack the set

mit:
  kind: paired
  about: MIT-Adobe FiveK, underexposed photos and an expert's retouching
  count: 5000
  credit: Bychkovsky et al., CVPR 2011
  terms: research only
  address: https://drive.google.com/file/d/11HEUmchFXyepI4v3dhjnDnmhW_DgwfRR
  layout: [folders]
  note: every paper exports and splits it in its own way, so figures do not carry over
  # The official files, at https://data.csail.mit.edu/graphics/fivek/, are RAW inputs and ProPhoto TIFFs of another size.
  manual: download and unpack the sRGB export, which is for research only

empa:
  kind: paired
  about: a dark and a normal frame from each exposure bracket of the Empa HDR database
  count: 33
  test_count: 33
  test_only: true
  credit: Zolliker and Sprow, Empa HDR database
  terms: CC BY 4.0
  address: https://zenodo.org/records/7861544
  layout: [folders]
  note: the pairing is this project's, so it matches no published table
  manual: download the stacks, reduce them 8×, and keep from each the frames whose means are nearest 15 and 115

sice:
  kind: paired
  about: SICE, multi-exposure sequences with a fused reference
  count: 589
  credit: Cai et al., TIP 2018
  terms: none found
  address: https://github.com/csjcai/SICE
  layout: [folders, sequences]
  note: it has no official split
  manual: download and unpack either part, or both

polyu:
  kind: paired
  about: PolyU, real camera noise and the mean of many frames
  count: 100
  test: ^(?!(.*/)?Canon)  # the Nikon and Sony files
  validation: _(book|desk|fruit|printer|waterhouse)_  # whole scenes, from each Canon camera
  credit: Xu et al., 2018
  terms: non-commercial
  address: https://github.com/csjunxu/PolyU-Real-World-Noisy-Images-Dataset
  layout: [folders, names]
  keep: (^|/)CroppedImages/
  manual: download and unpack the repository

sidd:
  kind: paired
  about: SIDD, real noise from five phones, as the 256×256 crops of its validation set
  count: 1280
  validation: ^(1[6-9]|20)_  # five images in a row share a scene
  credit: Abdelhamed et al., CVPR 2018
  terms: MIT, by a third party's statement
  address: https://abdokamel.github.io/sidd/
  layout: [folders, names]
  note: the split is this project's, so it matches no published table
  manual: download the sRGB validation blocks, and save each as IMAGE_CROP.png, images 1 to 20 in train and 21 to 30 in test

fnf38:
  kind: paired
  about: FNF38, ambient and flash pairs chosen from FAID
  count: 38
  test_count: 38
  test_only: true
  credit: Wang et al., ACM MM 2019
  terms: no release found
  layout: [folders]
  manual: ask the authors of Progressive Retinex for the photos

ip100:
  kind: unpaired
  about: IP100, 35 dark photos from earlier papers and 65 from a phone
  count: 100
  test_count: 100
  test_only: true
  credit: Wang et al., ACM MM 2019
  terms: no release found
  manual: ask the authors of Progressive Retinex for the photos

dicm:
  kind: unpaired
  about: DICM, photos from consumer cameras
  count: 69
  test_count: 69
  test_only: true
  credit: Lee et al., TIP 2013
  terms: none stated
  address: http://mcl.korea.ac.kr/projects/LDR/LDR_TEST_IMAGES_DICM.zip
  downloads:
    - url: http://mcl.korea.ac.kr/projects/LDR/LDR_TEST_IMAGES_DICM.zip

lime:
  kind: unpaired
  about: the LIME paper's night photos
  count: 10
  test_count: 10
  test_only: true
  credit: Guo et al., TIP 2017
  terms: none stated
  address: https://sites.google.com/view/xjguo/lime
  keep: (^|/)LIME/
  downloads:  # Zero-DCE's copy
    - url: https://raw.githubusercontent.com/Li-Chongyi/Zero-DCE/e0f4adc54d0f23348c4a9b84acc08fe8778d5bfd/Zero-DCE_code/data/test_data/LIME/1.bmp
    - url: https://raw.githubusercontent.com/Li-Chongyi/Zero-DCE/e0f4adc54d0f23348c4a9b84acc08fe8778d5bfd/Zero-DCE_code/data/test_data/LIME/2.bmp
    - url: https://raw.githubusercontent.com/Li-Chongyi/Zero-DCE/e0f4adc54d0f23348c4a9b84acc08fe8778d5bfd/Zero-DCE_code/data/test_data/LIME/3.bmp
    - url: https://raw.githubusercontent.com/Li-Chongyi/Zero-DCE/e0f4adc54d0f23348c4a9b84acc08fe8778d5bfd/Zero-DCE_code/data/test_data/LIME/4.bmp
    - url: https://raw.githubusercontent.com/Li-Chongyi/Zero-DCE/e0f4adc54d0f23348c4a9b84acc08fe8778d5bfd/Zero-DCE_code/data/test_data/LIME/5.bmp
    - url: https://raw.githubusercontent.com/Li-Chongyi/Zero-DCE/e0f4adc54d0f23348c4a9b84acc08fe8778d5bfd/Zero-DCE_code/data/test_data/LIME/6.bmp
    - url: https://raw.githubusercontent.com/Li-Chongyi/Zero-DCE/e0f4adc54d0f23348c4a9b84acc08fe8778d5bfd/Zero-DCE_code/data/test_data/LIME/7.bmp
    - url: https://raw.githubusercontent.com/Li-Chongyi/Zero-DCE/e0f4adc54d0f23348c4a9b84acc08fe8778d5bfd/Zero-DCE_code/data/test_data/LIME/8.bmp
    - url: https://raw.githubusercontent.com/Li-Chongyi/Zero-DCE/e0f4adc54d0f23348c4a9b84acc08fe8778d5bfd/Zero-DCE_code/data/test_data/LIME/9.bmp
    - url: https://raw.githubusercontent.com/Li-Chongyi/Zero-DCE/e0f4adc54d0f23348c4a9b84acc08fe8778d5bfd/Zero-DCE_code/data/test_data/LIME/10.bmp

mef:
  kind: unpaired
  about: MEF, the dark frames of multi-exposure sequences
  count: 17
  test_count: 17
  test_only: true
  credit: Ma et al., TIP 2015
  terms: none found
  address: &unpaired-sets https://drive.google.com/drive/folders/1RR50EJYGIHaUYwq4NtK7dx8faMSvX8Xp  # Retinexformer's copies
  keep: (^|/)MEF(Database)?/
  manual: download and unpack MEF

npe:
  kind: unpaired
  about: the NPE paper's unevenly lit photos
  test_only: true
  credit: Wang et al., TIP 2013
  terms: not checked
  address: *unpaired-sets
  keep: (^|/)NPE/  # without NPE-ex
  manual: download and unpack NPE

vv:
  kind: unpaired
  about: VV, photos with both well and badly exposed parts
  count: 24
  test_count: 24
  test_only: true
  credit: Vonikakis
  terms: not checked
  address: *unpaired-sets
  keep: (^|/)VV/
  manual: download and unpack VV

night:
  kind: unpaired
  about: night photos to look at while designing a method
  credit: ExDark (Loh and Chan 2019); Zero-DCE++'s repository
  terms: BSD-3; CC BY-NC 4.0
  address: https://github.com/Li-Chongyi/Zero-DCE_extension
  manual: download some of the repository's test photos, or of ExDark's

hdr:
  kind: clean
  about: panoramas in linear light, with real lamps and windows
  suffixes: [.hdr]
  credit: Poly Haven
  terms: CC0, by a third party's statement
  address: https://polyhaven.com/license
  manual: download some of the site's HDRIs as Radiance files

bsds500:
  kind: clean
  about: the 200 training photos of BSDS500, the default source for synthesis
  count: 200
  credit: Arbeláez et al., TPAMI 2011
  terms: research and education
  address: https://www2.eecs.berkeley.edu/Research/Projects/CS/vision/grouping/resources.html
  part: train  # its validation photos include cbsd68
  keep: (^|/)BSDS500/data/images/train/
  downloads:
    - url: https://www2.eecs.berkeley.edu/Research/Projects/CS/vision/grouping/BSR/BSR_bsds500.tgz
      sha256: 97e49d31764f3912f0c4122707d53062ac9e783ba0f095e447a4d53c1a41af8e

div2k:
  kind: clean
  about: DIV2K, 800 training and 100 validation photos of 2K resolution, in 4 GB
  count: 900
  credit: Agustsson and Timofte, CVPR Workshops 2017
  terms: not checked
  address: https://data.vision.ee.ethz.ch/cvl/DIV2K/
  keep: (^|/)DIV2K_(train|valid)_HR/
  downloads:
    - url: https://data.vision.ee.ethz.ch/cvl/DIV2K/DIV2K_train_HR.zip
      sha256: 9d0b9c463f6e35b6c62cc6a930ee2224f670b34c1df841a57670f9acf0f6c335
    - url: https://data.vision.ee.ethz.ch/cvl/DIV2K/DIV2K_valid_HR.zip
      sha256: 20dd31fd84d777bc1cf5d6b7654a3f569c0aec74458ae094122ad1d0489900fc

cbsd68:
  kind: clean
  about: CBSD68, the usual test photos for colour denoising
  count: 68
  test_count: 68
  test_only: true
  credit: Martin et al., ICCV 2001
  terms: research and education
  address: https://www2.eecs.berkeley.edu/Research/Projects/CS/vision/grouping/resources.html
  keep: (^|CBSD68/)original_png/
  downloads:
    - url: https://github.com/clausmichele/CBSD68-dataset/archive/51a07a95884ac7c8bdd5d1614f9da781adc3c4a0.zip

kodak:
  kind: clean
  about: the Kodak suite, test photos for denoising
  count: 24
  test_count: 24
  test_only: true
  credit: Eastman Kodak
  terms: not checked
  address: http://r0k.us/graphics/kodak/
  keep: (^|/)PhotoCD_PCD0992/
  downloads:
    - url: https://github.com/MohamedBakrAli/Kodak-Lossless-True-Color-Image-Suite/archive/refs/heads/master.zip

dorf:
  kind: table
  about: DoRF, 201 measured camera response curves
  credit: Grossberg and Nayar, TPAMI 2004
  terms: none stated
  address: https://www.cs.columbia.edu/CAVE/software/dorf/response/dorfCurves.zip
  any_of: [dorfCurves.txt, 201_CRF_data.mat]
  downloads:
    - url: https://www.cs.columbia.edu/CAVE/software/dorf/response/dorfCurves.zip
      sha256: d030d1ee3cd3243b412dd817b7479873f3680aaea33baaa9c127752880eacd63

niqe:
  kind: table
  about: NIQE's model of pristine images
  credit: Mittal et al., SPL 2013
  terms: any use, with its notice
  address: http://live.ece.utexas.edu/research/quality/niqe_release.zip
  any_of: [modelparameters.mat]
  downloads:
    - url: https://raw.githubusercontent.com/roimehrez/PIRM2018/d585552a22b4eb95ddcb23a6edb74a0a3a5d6fbf/utils/niqe_release/modelparameters.mat
      sha256: fa2aa4d12dd9595c3fb6bf8b4e1a15c79d5d1469238d0901c88dead195be578d

sci:
  kind: weights
  about: the authors' weights for SCI
  credit: Ma et al., CVPR 2022
  terms: MIT
  address: https://github.com/vis-opt-group/SCI
  downloads:
    - url: https://raw.githubusercontent.com/vis-opt-group/SCI/9d28a3f1237df248bb765e7fee16f7c4ac7dbeee/weights/easy.pt
      sha256: b17326a26a93bf187ecbab217f9d3c57467a8b56020d4d9ff600ba257bbffb36
    - url: https://raw.githubusercontent.com/vis-opt-group/SCI/9d28a3f1237df248bb765e7fee16f7c4ac7dbeee/weights/medium.pt
      sha256: 4ff1e7e66e8f18114f790e5085ca4c936f0858e329e7ad1cb65b8aa09a9c6916
    - url: https://raw.githubusercontent.com/vis-opt-group/SCI/9d28a3f1237df248bb765e7fee16f7c4ac7dbeee/weights/difficult.pt
      sha256: 657fa1f280cae1035df0d5cbe628e91f2d0f28660df608a3fa3f7e9a71da5a13

zerodce:
  kind: weights
  about: the authors' weights for Zero-DCE
  credit: Guo et al., CVPR 2020
  terms: CC BY-NC 4.0
  address: https://github.com/Li-Chongyi/Zero-DCE
  downloads:
    - url: https://raw.githubusercontent.com/Li-Chongyi/Zero-DCE/e0f4adc54d0f23348c4a9b84acc08fe8778d5bfd/Zero-DCE_code/snapshots/Epoch99.pth
      sha256: a4395acb874f320375d9704997cef874eaaaaa26a1777ceb29a92b70f74c3612

zerodcepp:
  kind: weights
  about: the authors' weights for Zero-DCE++
  credit: Li et al., TPAMI 2021
  terms: CC BY-NC 4.0
  address: https://github.com/Li-Chongyi/Zero-DCE_extension
  downloads:
    - url: https://raw.githubusercontent.com/Li-Chongyi/Zero-DCE_extension/09f202b690f82da939b8e6ec8535960ae97ad8bd/Zero-DCE%2B%2B/snapshots_Zero_DCE%2B%2B/Epoch99.pth
      sha256: ca8855b90df9a80fa4195a831f33d3476b1964f787eb70602797c773067f3b84

ruas:
  kind: weights
  about: the authors' weights for RUAS
  credit: Liu et al., CVPR 2021
  terms: none stated
  address: https://github.com/KarelZhang/RUAS
  downloads:
    - url: https://raw.githubusercontent.com/KarelZhang/RUAS/f621bb19ceffbe27b2d9625bb806bc7cc60aea7b/ckpt/lol.pt
      sha256: f45a881a9b836fff4a3172481f28c9eb4d91bc4df54ec064092f39ce40abcdcd
    - url: https://raw.githubusercontent.com/KarelZhang/RUAS/f621bb19ceffbe27b2d9625bb806bc7cc60aea7b/ckpt/upe.pt
      sha256: 2252d3d909e346b547232c7015f034685aac75181171c6caf90ee12d87ca36c1
    - url: https://raw.githubusercontent.com/KarelZhang/RUAS/f621bb19ceffbe27b2d9625bb806bc7cc60aea7b/ckpt/dark.pt
      sha256: 59083ec4dd4a2b7926c182a4add1519b9646a3aca6c39cfdb7d496fe885828e4

mbllen:
  kind: weights
  about: the authors' weights for MBLLEN
  credit: Lv et al., BMVC 2018
  terms: Apache-2.0
  address: https://github.com/Lvfeifan/MBLLEN
  downloads:
    - url: https://raw.githubusercontent.com/Lvfeifan/MBLLEN/69f6dc7ac35e4e1e5d79e74d2738cca033f5d563/models/Syn_img_lowlight_withnoise.h5
      sha256: 40fa63cc1bfa1a072f3aa962b35710498de7d7d7f4a533cdea228ac573f70411

ldse:
  kind: weights
  about: the authors' weights for LDSE (SICE), their Model 2
  credit: Cai et al., TIP 2018
  terms: none stated
  address: https://github.com/csjcai/SICE
  downloads:
    - url: https://raw.githubusercontent.com/csjcai/SICE/67608940317a3de80b34f871331cbe59f82acc06/Model%202/Model/model2.caffemodel
      sha256: c62b11c0ae44e189bd26da99162520ad9c245042df761fd6a9d2c6e7707c80e2

drbn:
  kind: weights
  about: the authors' weights for DRBN's first stage
  credit: Yang et al., CVPR 2020
  terms: none stated
  address: https://github.com/flyywh/CVPR-2020-Semi-Low-Light
  downloads:
    - url: https://raw.githubusercontent.com/flyywh/CVPR-2020-Semi-Low-Light/9f383decbd2717ab37bb9e4c133b3a0bf98ba638/DRBL-stage1/src/pretrain/model_s1.pt
      sha256: 6a61baf2d17a92468ada5e9d45049aee6f58dc52067174dca311f6042e1765a6

retinexnet-port:
  kind: weights
  about: a third party's retraining of RetinexNet in PyTorch
  credit: Wei et al., BMVC 2018; aasharma90
  terms: none stated
  address: https://github.com/aasharma90/RetinexNet_PyTorch
  downloads:
    - url: https://raw.githubusercontent.com/aasharma90/RetinexNet_PyTorch/22675105f52432715a7935db16562f5117c9d369/ckpts/Decom/9200.tar
      sha256: 40c090e3bb884e697f6b396fe7fddade67172b30b428daa316c68a0b9247d4b5
      name: Decom/9200.tar
    - url: https://raw.githubusercontent.com/aasharma90/RetinexNet_PyTorch/22675105f52432715a7935db16562f5117c9d369/ckpts/Relight/9200.tar
      sha256: 513ae3a0bf503b9a6ecce1a46112135aefcfeb393cf61531e18cc3356701efde
      name: Relight/9200.tar

lytnet:
  kind: weights
  about: LYT-Net's published weights in a third party's ONNX export, and those that its authors withdrew
  credit: Brateanu et al., 2024; Kazuhito00
  terms: MIT
  address: https://github.com/albrateanu/LYT-Net
  downloads:
    - url: https://raw.githubusercontent.com/albrateanu/LYT-Net/91150b329d6d9aed67dcfa020cc396847cacf162/pretrained_weights/LOL_v1_weights.h5
      sha256: 9e0aeeb2e1fe285aa2f28b33d0a3fa7f2e13420e1997f2d54c926368ebf8ac7e
    - url: https://raw.githubusercontent.com/Kazuhito00/LYT-Net-ONNX-Sample/6be27e60a34076e81526d27236ff935ad0dc745f/model/lyt_net_lolv1_320x240.onnx
      sha256: 33e4e15e5a202c583dd127b14a99e43c3569e5b304acf53de829c3d31713a1b4

zeroig:
  kind: weights
  about: the authors' weights for Zero-IG
  credit: Shi et al., CVPR 2024
  terms: none stated
  address: https://github.com/Doyle59217/ZeroIG
  downloads:
    - url: https://raw.githubusercontent.com/Doyle59217/ZeroIG/5af4b8aca6b114732f05d7fea70e0fbc874d63ab/weights/LOL.pt
      sha256: 716e66142f27d9f2227429f6d5c8c036f81d9429ba9fb8e1a871fc68dbb04c2a

pairlie:
  kind: weights
  about: the authors' weights for PairLIE
  credit: Fu et al., CVPR 2023
  terms: none stated
  address: https://github.com/zhenqifu/PairLIE
  downloads:
    - url: https://raw.githubusercontent.com/zhenqifu/PairLIE/3fd5c1586aa5f8f0736382de36d5bf46a4e208c2/weights/PairLIE.pth
      sha256: e223ec9e66504550e69f65b631ce520be9b5c4e8e0aba882768d06af355b0631

uretinex:
  kind: weights
  about: the authors' weights for URetinex-Net
  credit: Wu et al., CVPR 2022
  terms: MIT, but its README says non-commercial
  address: https://github.com/AndersonYong/URetinex-Net
  downloads:
    - url: https://raw.githubusercontent.com/AndersonYong/URetinex-Net/7ee2196e093b6a9ae5c20242e48f9d61021b6364/ckpt/L_adjust.pth
      sha256: 6caba8b00e32758323294f3d49fcc0337e1884964cdebb85ae733ebd67442eda

iat:
  kind: weights
  about: the authors' weights for IAT
  credit: Cui et al., BMVC 2022
  terms: Apache-2.0
  address: https://github.com/cuiziteng/Illumination-Adaptive-Transformer
  downloads:
    - url: https://raw.githubusercontent.com/cuiziteng/Illumination-Adaptive-Transformer/c76472265247f47cea57649af28b15018bb64cb1/IAT_enhance/best_Epoch_lol_v1.pth
      sha256: 6fb32236152283d3f3633ea1b79601c7e819efbf9d87d6b4767e1db0f1f3435b

flol:
  kind: weights
  about: the authors' weights for FLOL
  credit: Benito et al., 2025
  terms: MIT
  address: https://github.com/cidautai/FLOL
  downloads:
    - url: https://raw.githubusercontent.com/cidautai/FLOL/3a3675e1bb39bca21a5353c3907ec7457261d8ae/weights/flolv2_all_111439.pt
      sha256: 1e43dbdfc5a8d1ea015f8038544dd96bb530b9918e9e542e93b06a504cc17231

multinex:
  kind: weights
  about: the authors' weights for Multinex
  credit: Brateanu et al., CVPR 2026
  terms: PolyForm Noncommercial 1.0.0
  address: https://github.com/albrateanu/multinex
  downloads:
    - url: https://raw.githubusercontent.com/albrateanu/multinex/8fd997a3b98eb71678524bcafba6228ea33fcca2/pretrained_weights/Multinex_LOL-v1.pth
      sha256: ae645550106880ee55750d6fb5d0e71982073cdf8e2a39606e115fca21f26c93

cidnet:
  kind: weights
  about: the authors' weights for HVI-CIDNet, trained on LOL with the perceptual loss
  credit: Yan et al., CVPR 2025
  terms: MIT
  address: https://huggingface.co/Fediory/HVI-CIDNet-LOLv1-wperc
  downloads:
    - url: https://huggingface.co/Fediory/HVI-CIDNet-LOLv1-wperc/resolve/main/model.safetensors

retinexnet:
  kind: weights
  about: the authors' TensorFlow checkpoints for RetinexNet
  credit: Wei et al., BMVC 2018
  terms: MIT
  address: https://github.com/weichen582/RetinexNet
  all_of: [Decom/*.index, Decom/*.data-*, Relight/*.index, Relight/*.data-*]
  manual: download the folders Decom and Relight, which lie in model

gladnet:
  kind: weights
  about: the authors' TensorFlow checkpoint for GLADNet
  credit: Wang et al., FG 2018
  terms: none stated
  address: https://github.com/weichen582/GLADNet
  all_of: ["*.index", "*.data-*"]
  manual: download the files that lie in model

enlightengan:
  kind: weights
  about: the authors' weights for EnlightenGAN's generator
  credit: Jiang et al., TIP 2021
  terms: BSD-style
  address: https://drive.google.com/file/d/1AkV-n2MdyfuZTFvcon8Z4leyVb0i7x63
  all_of: [200_net_G_A.pth]
  manual: download the generator as 200_net_G_A.pth

retinexformer:
  kind: weights
  about: the authors' weights for Retinexformer, trained on LOL
  credit: Cai et al., ICCV 2023
  terms: MIT
  address: https://drive.google.com/drive/folders/1ynK5hfQachzc8y96ZumhkPPDXzHJwaQV
  all_of: [LOL_v1.pth]
  manual: download the weights for LOL-v1 as LOL_v1.pth

vgg16:
  kind: weights
  about: torchvision's ImageNet weights for VGG-16, in 553 MB, which only EnlightenGAN's training needs
  credit: Simonyan and Zisserman, ICLR 2015; torchvision
  terms: BSD-3-Clause
  address: https://huggingface.co/timm/vgg16.tv_in1k
  downloads:
    - url: https://huggingface.co/timm/vgg16.tv_in1k/resolve/main/model.safetensors
      sha256: 57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8
